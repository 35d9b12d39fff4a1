#pragma once

#include "core/type.h"
#include "odbc_driver/odbc.h"

namespace tenon::odbc {

// A parameter's value as the engine reads a value of `target`. `bytes` holds the whole value, in a normal C type;
// `scale` is that of a SQL_C_NUMERIC. Throws 07006 for a pair that ODBC forbids.
[[nodiscard]] std::string from_c(std::string_view bytes, SQLSMALLINT c_type, SQLSMALLINT scale, const Type& target);

}  // namespace tenon::odbc
