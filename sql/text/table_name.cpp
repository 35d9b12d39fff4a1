#include "sql/text/table_name.h"

#include "core/error.h"
#include "core/names.h"
#include "core/parse.h"
#include "formats/registry.h"

namespace tenon::sql {

std::vector<std::string_view> split_outside_quotes(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  bool is_quoted = false;
  do {
    parts.push_back(trim_blanks(take_while(text, [&](char c) {
      is_quoted ^= c == '"';
      return is_quoted || c != separator;
    })));
  } while (take_char(text, separator));
  return parts;
}

std::string unquoted_name(std::string_view name) {
  if (name.size() < 2 || !name.starts_with('"') || !name.ends_with('"')) return std::string(name);
  std::string bare;
  for (size_t at = 1; at + 1 < name.size(); at += name.substr(at, 2) == "\"\"" ? 2 : 1) bare += name[at];
  return bare;
}

std::string quoted_table_name(std::string_view text) {
  std::string quoted;
  for (const std::string_view part : split_outside_quotes(text, '.')) {
    const std::string name = unquoted_name(part);
    if (name.empty()) throw Error(SqlState::kInvalidName, "\"{}\" is not the name of a table", text);
    quoted += (quoted.empty() ? "" : ".") + enquote(name, '"');
  }
  return quoted;
}

std::string table_or_path(std::string_view text) {
  const std::filesystem::path path(text);
  const bool is_path =
      text.find('"') == std::string_view::npos &&
      (path.has_parent_path() || (path.has_extension() && connectors::format_by_extension(path.native())));
  return is_path ? enquote(text, '\'') : quoted_table_name(text);
}

}  // namespace tenon::sql
