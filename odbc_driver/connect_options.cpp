#include "odbc_driver/connect_options.h"

#include <algorithm>
#include <set>

#include "core/memory.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/settings.h"
#include "odbc_driver/system.h"

namespace tenon::odbc {
namespace {

constexpr int64_t kLargestTextSize = 10 * kMegabyte;

bool is_one_of(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

// Whichever of DSN and Driver comes first decides.
std::optional<std::string> data_source_of(const wire::NamedValues& keys) {
  for (const auto& [name, value] : keys) {
    if (ascii_lower(name) == "driver") break;
    if (ascii_lower(name) == "dsn") return value;
  }
  return std::nullopt;
}

int32_t parse_count(std::string_view key, std::string_view text, int64_t most) {
  int64_t count = 0;
  if (parse_integer(text, count) != Parsed::kOk || count < 1 || count > most) {
    throw Error(SqlState::kInvalidParameterValue, "{} must be a whole number from 1 to {}", key, most);
  }
  return static_cast<int32_t>(count);
}

SslMode parse_ssl_mode(std::string_view text) {
  const auto* found = std::find(kSslModeNames.begin(), kSslModeNames.end(), ascii_lower(text));
  if (found == kSslModeNames.end()) {
    throw Error(SqlState::kInvalidParameterValue,
                "SSLMode must be disable, allow, prefer, require, verify-ca or verify-full");
  }
  return static_cast<SslMode>(found - kSslModeNames.begin());
}

// Tools add keys of their own, so an unknown one only warns. Many never show a warning, though, so a key that was
// surely meant for Tenon fails.
void refuse_or_warn(const std::string& key, Diagnostics& diagnostics) {
  std::vector<std::string> known{"Catalog", "TextSize", "PowerQuery", "Server", "SSLMode", "SSLRootCert"};
  for (const SettingInfo& setting : Settings::all()) known.emplace_back(setting.name);
  // Any two short names are few edits apart, as WSID and jit are.
  std::erase_if(known, [&](const std::string& name) {
    constexpr size_t kSharedLetters = 3;
    const std::string lower = ascii_lower(name);
    return !key.starts_with(lower.substr(0, kSharedLetters)) &&
           !key.ends_with(lower.substr(lower.size() - std::min(kSharedLetters, lower.size())));
  });
  if (const std::optional<std::string> nearest = nearest_name(key, known)) {
    throw Error(SqlState::kUnableToConnect, "unknown connection key \"{}\"", key)
        .hint("Perhaps you meant \"{}\".", *nearest);
  }
  diagnostics.add({kIgnoredKey, "connection key \"{}\" means nothing to Tenon, and is ignored", key});
}

void apply_to_service(const std::string& key, const std::string& value, ServiceOptions& service) {
  if (key == "port") service.port = static_cast<uint16_t>(parse_count("Port", value, UINT16_MAX));
  if (key == "uid") service.user = value;
  if (key == "pwd") service.password = value;
  if (key == "sslmode") service.ssl_mode = parse_ssl_mode(value);
  if (key == "sslrootcert") service.authorities_file = value;
}

void apply_setting(const SettingInfo& setting, const std::string& key, const std::string& value,
                   ConnectOptions& options) {
  if (!setting.process_wide || options.service) {
    options.session_settings.emplace_back(key, value);
    return;
  }
  Settings settings;
  settings.set(key, value);
  options.engine.settings[key] = settings.get(key);
}

void apply(const std::string& key, const std::string& value, ConnectOptions& options, Diagnostics& diagnostics) {
  // Server has been read, and the others are the driver manager's.
  if (is_one_of(key, {"server", "driver", "dsn", "filedsn", "savefile", "description"})) return;
  if (const SettingInfo* setting = Settings::find(key)) {
    apply_setting(*setting, key, value, options);
  } else if (key == "textsize") {
    options.text_size = parse_count("TextSize", value, kLargestTextSize);
  } else if (value.empty()) {
    return;
  } else if (key == "powerquery") {
    if (parse_boolean(value, options.for_power_query) != Parsed::kOk)
      throw Error(SqlState::kInvalidParameterValue, "PowerQuery must be yes or no");
  } else if (key == "database") {
    require_catalog_name(value);
  } else if (key == "catalog") {
    if (options.service) {
      throw Error(SqlState::kUnableToConnect, "Catalog and Server cannot both be given")
          .hint("A service has opened its own catalog.");
    }
    options.engine.catalog = value;
  } else if (!is_one_of(key, {"port", "uid", "pwd", "sslmode", "sslrootcert"})) {
    refuse_or_warn(key, diagnostics);
  } else if (options.service) {
    apply_to_service(key, value, *options.service);
  } else if (is_one_of(key, {"uid", "pwd"})) {
    diagnostics.add({kIgnoredKey, "connection key \"{}\" is ignored: a private engine has no users", key});
  } else {
    throw Error(SqlState::kUnableToConnect, "connection key \"{}\" needs Server", key);
  }
}

}  // namespace

const std::string* find_key(const wire::NamedValues& keys, std::string_view name) {
  const auto found = std::find_if(keys.begin(), keys.end(),
                                  [&](const auto& pair) { return ascii_lower(pair.first) == ascii_lower(name); });
  return found == keys.end() ? nullptr : &found->second;
}

wire::NamedValues with_data_source(wire::NamedValues keys) {
  if (const std::optional<std::string> name = data_source_of(keys)) {
    const wire::NamedValues stored = keys_of_data_source(*name);
    keys.insert(keys.end(), stored.begin(), stored.end());
  }
  return keys;
}

ConnectOptions resolve_options(const wire::NamedValues& keys, Diagnostics& diagnostics) {
  ConnectOptions options{.data_source = data_source_of(keys).value_or("")};
  if (const std::string* host = find_key(keys, "Server"); host != nullptr && !host->empty()) options.service = {*host};
  std::set<std::string> seen;
  for (const auto& [name, value] : keys) {
    // The protocol, and the system's calls, would take it for the value's end.
    if (value.find('\0') != std::string::npos) {
      throw Error(SqlState::kUnableToConnect, "the value of a connection key holds a zero byte");
    }
    const std::string key = ascii_lower(name);
    if (seen.insert(key).second) apply(key, value, options, diagnostics);
  }
  // The system's authorities sign for anyone, so without a check of the host they prove nothing.
  if (options.service && options.service->ssl_mode == SslMode::kVerifyCa && options.service->authorities_file.empty()) {
    throw Error(SqlState::kUnableToConnect, "SSLMode=verify-ca needs SSLRootCert")
        .hint("verify-full can use the system's authorities.");
  }
  return options;
}

void require_catalog_name(std::string_view name) {
  if (name == kCatalogName) return;
  throw Error(SqlState("3D000"), "catalog \"{}\" does not exist", name).hint("The only one is {}.", kCatalogName);
}

}  // namespace tenon::odbc
