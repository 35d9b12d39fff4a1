// The columns that the text of an expression names.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tenon::sql {

// Each once.
[[nodiscard]] std::vector<std::string> columns_named_in(const std::string& sql);
// With `rename(column)` in place of each reference to a column, and no table's name before it.
[[nodiscard]] std::string with_columns_renamed(const std::string& sql,
                                               const std::function<std::string(const std::string&)>& rename);

}  // namespace tenon::sql
