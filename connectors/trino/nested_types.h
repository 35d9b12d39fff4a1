// How Trino's arrays, rows and maps are read.
#pragma once

#include "connectors/remote/dialect.h"

namespace tenon::connectors::trino {

// An array or a row where Tenon has the same, and otherwise a jsonb. Nothing for a type without parts.
[[nodiscard]] std::optional<remote::SqlColumn> nested_column(std::string_view spelled);

}  // namespace tenon::connectors::trino
