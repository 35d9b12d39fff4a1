// The OPTIONS of a server or a table, which are also the named arguments of read_csv.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"

namespace tenon::connectors {

using Options = std::map<std::string, std::string, std::less<>>;

// Names a file or a folder in every wrapper that has it. The catalog rewrites it when it is relative.
inline constexpr std::string_view kPathOption = "path";

[[nodiscard]] std::optional<std::string> find_option(const Options& options, std::string_view name);
// `owner` completes "… needs the option": "a SQLite server".
[[nodiscard]] std::string required_option(const Options& options, std::string_view name, std::string_view owner);
// The option `name`, or the environment variable that `name`_env names.
[[nodiscard]] std::optional<std::string> secret_option(const Options& options, const std::string& name,
                                                       bool reads_environment = true);
// Throws HV00D for an option that is not `known`, and names the nearest.
void check_option_names(const Options& options, const std::vector<std::string_view>& known, std::string_view owner);
// SQLSTATE 22023. `expected` completes "It must be …".
[[nodiscard]] Error bad_option(std::string_view name, std::string_view value, std::string_view expected);

}  // namespace tenon::connectors
