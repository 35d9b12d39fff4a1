#include "source/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/names.h"

namespace tenon::connectors {

std::optional<std::string> find_option(const Options& options, std::string_view name) {
  const auto found = options.find(name);
  return found == options.end() ? std::nullopt : std::optional(found->second);
}

std::string required_option(const Options& options, std::string_view name, std::string_view owner) {
  if (std::optional<std::string> value = find_option(options, name); value && !value->empty()) return *value;
  throw Error(SqlState::kInvalidParameterValue, "{} needs the option \"{}\"", owner, name)
      .hint("Add OPTIONS ({} '...').", name);
}

void check_option_names(const Options& options, const std::vector<std::string_view>& known, std::string_view owner) {
  for (const auto& [name, value] : options) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    const std::vector<std::string> names(known.begin(), known.end());
    Error error(SqlState::kInvalidOptionName, "invalid option \"{}\" for {}", name, owner);
    if (const auto nearest = nearest_name(name, names))
      throw std::move(error).hint("Perhaps you meant \"{}\".", *nearest);
    throw std::move(error).hint("The options are: {}.", fmt::join(names, ", "));
  }
}

Error bad_option(std::string_view name, std::string_view value, std::string_view expected) {
  return Error(SqlState::kInvalidParameterValue, "invalid value for option \"{}\": \"{}\"", name, value)
      .hint("It must be {}.", expected);
}

std::optional<std::string> secret_option(const Options& options, const std::string& name, bool reads_environment) {
  const std::optional<std::string> variable = find_option(options, name + "_env");
  if (variable && options.contains(name))
    throw Error(SqlState::kInvalidParameterValue, "give either the option \"{0}\" or \"{0}_env\"", name);
  if (!variable || !reads_environment) return find_option(options, name);
  const char* secret = std::getenv(variable->c_str());
  // The name is not shown, as people put the secret itself there.
  if (secret == nullptr) {
    throw Error(SqlState::kUnableToConnect, "the environment variable that the option {}_env names is not set", name)
        .hint("Set it before Tenon, or the program that loads its driver, starts.");
  }
  return secret;
}

}  // namespace tenon::connectors
