// What the keys of a connection string and of its data source ask for.
#pragma once

#include <array>
#include <map>

#include "odbc_driver/handle.h"
#include "wire/endpoint.h"

namespace tenon::odbc {

// The one catalog, in ODBC's sense, that an engine has.
inline constexpr std::string_view kCatalogName = "tenon";
inline constexpr std::string_view kDefaultUser = "tenon";

// Connections that agree in this share a private engine.
struct EngineOptions {
  std::string catalog;                          // empty for a catalog in memory
  std::map<std::string, std::string> settings;  // those that belong to the process, in their normal form

  auto operator<=>(const EngineOptions&) const = default;
};

using wire::kSslModeNames;
using wire::ServiceOptions;
using wire::SslMode;

struct ConnectOptions {
  static constexpr int32_t kDefaultTextSize = 4000;

  std::string data_source;
  std::optional<ServiceOptions> service;
  EngineOptions engine;  // if there is no service
  wire::NamedValues session_settings;
  int32_t text_size = kDefaultTextSize;
  bool for_power_query = false;
};

// The value of the first key of that name, in any letter case.
[[nodiscard]] const std::string* find_key(const wire::NamedValues& keys, std::string_view name);
// `keys`, and after them those of the data source that they name.
[[nodiscard]] wire::NamedValues with_data_source(wire::NamedValues keys);
// The first of a repeated key counts. Keys that mean nothing here give warnings.
[[nodiscard]] ConnectOptions resolve_options(const wire::NamedValues& keys, Diagnostics& diagnostics);
// Throws 3D000 for any name but the one.
void require_catalog_name(std::string_view name);

}  // namespace tenon::odbc
