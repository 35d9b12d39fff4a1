#pragma once

#include <string_view>
#include <vector>

namespace tenon::sql {

struct StatementText {
  size_t offset;          // in the script
  std::string_view text;  // with its semicolon
  bool terminated;        // false for a last statement that has no semicolon, or lies in an open quote or comment
};

// Cuts a script at its semicolons, and leaves out statements that hold only blanks and comments. Never throws:
// libpg_query's own splitter would refuse a whole script for one bad token in its last statement.
[[nodiscard]] std::vector<StatementText> split_script(std::string_view script);

}  // namespace tenon::sql
