#include "source/source_names.h"

#include "core/error.h"
#include "core/names.h"
#include "core/parse.h"

namespace tenon::connectors {

std::optional<size_t> match_name(std::string_view name, std::span<const std::string> names) {
  if (const auto exact = std::find(names.begin(), names.end(), name); exact != names.end())
    return exact - names.begin();
  const auto is_alike = [&](const std::string& other) { return equal_ignoring_case(name, other); };
  if (std::count_if(names.begin(), names.end(), is_alike) != 1) return std::nullopt;
  return std::find_if(names.begin(), names.end(), is_alike) - names.begin();
}

size_t find_column(std::string_view name, std::span<const std::string> names, std::string_view source) {
  if (const std::optional<size_t> found = match_name(name, names)) return *found;
  Error error(SqlState::kUndefinedColumn, "column \"{}\" does not exist in {}", name, source);
  if (const auto nearest = nearest_name(name, names))
    throw std::move(error).hint("Perhaps you meant \"{}\".", *nearest);
  throw error;
}

void check_main_schema(std::string_view schema) {
  if (equal_ignoring_case(schema, "main")) return;
  throw Error(SqlState::kInvalidSchemaName, "schema \"{}\" is not present on the server", schema)
      .hint("SQLite and files have one schema, main.");
}

std::string excerpt(std::string_view value) {
  constexpr size_t kShownBytes = 80;
  const std::string_view start = value.substr(0, kShownBytes);
  const std::string shown(start.substr(0, find_invalid_utf8(start)));
  return shown.size() < value.size() ? shown + "..." : shown;
}

}  // namespace tenon::connectors
