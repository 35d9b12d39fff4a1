// The schemas in a table's metadata, as fields.
#pragma once

#include "connectors/lake/field.h"
#include "connectors/lake/json.h"

namespace tenon::connectors::iceberg {

// `names` is the table's mapping of names to ids, if it has one. Throws 0A000 for a type that is not known.
[[nodiscard]] std::vector<lake::Field> read_fields(lake::Json schema, lake::Json names);
// Nothing unless the schema has a column of that id.
[[nodiscard]] std::optional<lake::Field> read_column(lake::Json schema, int64_t id, lake::Json names);

}  // namespace tenon::connectors::iceberg
