#pragma once

#include <cstdint>
#include <string>

namespace tenon::sql {

// The column of a table or view that a result's column repeats. Empty for any other.
struct ColumnOrigin {
  std::string schema;
  std::string table;
  std::string column;
  size_t number = 0;       // of the column, from 1
  uint32_t table_oid = 0;  // which the engine fills in
};

}  // namespace tenon::sql
