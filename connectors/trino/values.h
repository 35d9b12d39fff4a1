// Values as Trino writes and reads them in text.
#pragma once

#include <optional>

#include "vector/vector.h"

namespace tenon::connectors::trino {

// From a result's JSON, without its quotes.
void read_value(std::string_view text, Vector& column, size_t row);
// Of a value that is not NULL, for Trino's CAST; bytes are in hex. Nothing where Trino has no such value.
[[nodiscard]] std::optional<std::string> value_text(const Value& value);

}  // namespace tenon::connectors::trino
