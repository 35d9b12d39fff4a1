// Iceberg's forms of a single value.
#pragma once

#include "connectors/iceberg/avro.h"
#include "connectors/lake/json.h"
#include "types/value.h"

namespace tenon::connectors::iceberg {

// Of a date, a time or any number without a fraction, by its count of units. Nothing if the type cannot hold it.
[[nodiscard]] std::optional<Value> value_from_units(Int128 units, const Type& type);
[[nodiscard]] Int128 units_of(const Value& value);
// From the binary form, which may be that of a type that has since been promoted. Nothing if it is no such value.
[[nodiscard]] std::optional<Value> value_from_bytes(std::string_view bytes, const Type& type);
// These two throw for what is no such value.
[[nodiscard]] Value value_from_avro(avro::Datum datum, const Type& type);
[[nodiscard]] Value value_from_json(lake::Json json, const Type& type);

}  // namespace tenon::connectors::iceberg
