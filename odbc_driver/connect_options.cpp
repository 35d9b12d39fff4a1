#include "odbc_driver/connect_options.h"

#include <odbcinst.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/memory.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/settings.h"

namespace tenon::odbc {
namespace {

constexpr int64_t kLargestTextSize = 10 * kMegabyte;

bool is_one_of(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

// With no key, the names of all keys, each with a terminator.
std::string profile_string(const std::string& data_source, const char* key) {
  std::string buffer(16 * kKilobyte, '\0');
  SQLGetPrivateProfileString(data_source.c_str(), key, "", buffer.data(), static_cast<int>(buffer.size()) - 2,
                             "odbc.ini");
  buffer.resize(key == nullptr ? buffer.find(std::string_view("\0\0", 2)) : buffer.find('\0'));
  return buffer;
}

void add_keys_of(const std::string& data_source, wire::NamedValues& keys) {
  const std::string names = profile_string(data_source, nullptr);
  for (size_t at = 0; at < names.size(); at += keys.back().first.size() + 1) {
    keys.emplace_back(names.c_str() + at, profile_string(data_source, names.c_str() + at));
  }
}

int32_t parse_text_size(std::string_view text) {
  int64_t size = 0;
  if (parse_integer(text, size) != Parsed::kOk || size < 1 || size > kLargestTextSize) {
    throw Error(SqlState::kInvalidParameterValue, "TextSize must be a whole number from 1 to {}", kLargestTextSize);
  }
  return static_cast<int32_t>(size);
}

// Tools add keys of their own, so an unknown one only warns. Many never show a warning, though, so a key that was
// surely meant for Tenon fails.
void refuse_or_warn(const std::string& key, Diagnostics& diagnostics) {
  std::vector<std::string> known{"Catalog", "TextSize"};
  for (const SettingInfo& setting : Settings::all()) known.emplace_back(setting.name);
  if (const std::optional<std::string> nearest = nearest_name(key, known)) {
    throw Error(SqlState::kUnableToConnect, "unknown connection key \"{}\"", key)
        .hint("Perhaps you meant \"{}\".", *nearest);
  }
  diagnostics.add({kIgnoredKey, "connection key \"{}\" means nothing to Tenon, and is ignored", key});
}

void apply(const std::string& key, const std::string& value, ConnectOptions& options, Diagnostics& diagnostics) {
  if (is_one_of(key, {"driver", "dsn", "filedsn", "savefile", "description"})) return;  // the driver manager's
  if (const SettingInfo* setting = Settings::find(key); setting != nullptr && setting->process_wide) {
    Settings settings;
    settings.set(key, value);
    options.engine.settings[key] = settings.get(key);
  } else if (setting != nullptr) {
    options.session_settings.emplace_back(key, value);
  } else if (key == "textsize") {
    options.text_size = parse_text_size(value);
  } else if (value.empty()) {
    return;
  } else if (key == "catalog") {
    options.engine.catalog = std::filesystem::weakly_canonical(std::filesystem::absolute(value));
  } else if (is_one_of(key, {"server", "port", "sslmode"})) {
    throw not_implemented(fmt::format("connecting to a service (key \"{}\")", key))
        .hint("Give Catalog=FILE, and the driver starts an engine of its own.");
  } else if (is_one_of(key, {"uid", "pwd"})) {
    diagnostics.add({kIgnoredKey, "connection key \"{}\" is ignored: a private engine has no users", key});
  } else {
    refuse_or_warn(key, diagnostics);
  }
}

}  // namespace

ConnectOptions resolve_options(wire::NamedValues keys, Diagnostics& diagnostics) {
  ConnectOptions options;
  // Whichever of DSN and Driver comes first decides.
  const auto source = std::find_if(keys.begin(), keys.end(), [](const auto& pair) {
    return is_one_of(ascii_lower(pair.first), {"dsn", "driver"});
  });
  if (source != keys.end() && ascii_lower(source->first) == "dsn") {
    options.data_source = source->second;
    add_keys_of(options.data_source, keys);
  }
  std::set<std::string> seen;
  for (const auto& [name, value] : keys) {
    const std::string key = ascii_lower(name);
    if (seen.insert(key).second) apply(key, value, options, diagnostics);
  }
  return options;
}

}  // namespace tenon::odbc
