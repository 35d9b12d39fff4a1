// A result's values in C types, by appendix D of the ODBC reference.
// Columns have been through simplify(), and no value given here is NULL.
#pragma once

#include "odbc_driver/client_text.h"
#include "odbc_driver/sql_types.h"
#include "vector/vector.h"

namespace tenon::odbc {

// Turns the types that ODBC lacks into those they are reported as. The engine has done so for timestamptz.
void simplify(Batch& batch);

// Whether values of `type` already have the bytes of `c_type`.
[[nodiscard]] bool is_stored_as(const Type& type, SQLSMALLINT c_type);

// To a type of fixed size. False if a fraction was lost (01S07); throws 07006, 22003, 22008, 22015 or 22018.
[[nodiscard]] bool to_fixed(const Vector& column, size_t row, const CType& type, void* out);

// Values as SQL_C_CHAR, SQL_C_WCHAR or SQL_C_BINARY.
class ByteConverter {
 public:
  // Valid while `column` lives and until the next call. Throws 22003 if `buffer` would cut a number's whole digits,
  // or more than the fraction of a time.
  [[nodiscard]] std::string_view convert(const Vector& column, size_t row, const TextBuffer& buffer);

 private:
  std::string narrow_;
  std::string wide_;
};

}  // namespace tenon::odbc
