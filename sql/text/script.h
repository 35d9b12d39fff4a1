#pragma once

#include <functional>
#include <optional>
#include <string>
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
// The same, but where a statement could start, a backslash starts a command, which is terminated by its line's end.
[[nodiscard]] std::vector<StatementText> split_script_with_commands(std::string_view script);

// Names, numbers, quoted texts and single signs, without blanks and comments. The last may lack its closing quote.
[[nodiscard]] std::vector<std::string_view> rough_tokens(std::string_view text);
void for_each_rough_token(std::string_view text, const std::function<void(std::string_view)>& visit);

// Gives the SQL for a variable, or nothing to leave it as it is. `quote` is that around its name, or 0.
using VariableText = std::function<std::optional<std::string>(const std::string& name, char quote)>;
// Replaces :name, :'name' and :"name" outside quotes and comments.
[[nodiscard]] std::string with_variables(std::string_view text, const VariableText& text_of);

}  // namespace tenon::sql
