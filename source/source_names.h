// Names and values of a source, as options, declarations and messages refer to them.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace tenon::connectors {

// The exact match, else the only one ignoring case.
[[nodiscard]] std::optional<size_t> match_name(std::string_view name, std::span<const std::string> names);
// The same, but throws 42703 and names the nearest. `source` is like `file "emp.csv"`.
[[nodiscard]] size_t find_column(std::string_view name, std::span<const std::string> names, std::string_view source);
// Throws 3F000 unless `schema` is main.
void check_main_schema(std::string_view schema);
// The start of a value, as valid text.
[[nodiscard]] std::string excerpt(std::string_view value);

}  // namespace tenon::connectors
