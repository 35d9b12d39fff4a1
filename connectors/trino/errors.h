// Trino's errors as Tenon's, and Tenon's own checks within Trino's SQL.
#pragma once

#include "core/error.h"

namespace tenon::connectors::trino {

// `name` is like DIVISION_BY_ZERO.
[[nodiscard]] Error error_of(const std::string& name, const std::string& message);
// An expression that ends the query with this error.
[[nodiscard]] std::string failure(SqlState state, std::string_view message);

}  // namespace tenon::connectors::trino
