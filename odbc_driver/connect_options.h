// What the keys of a connection string and of its data source ask for.
#pragma once

#include <map>

#include "odbc_driver/handle.h"
#include "wire/protocol.h"

namespace tenon::odbc {

// Connections that agree in this share an engine.
struct EngineOptions {
  std::string catalog;                          // an absolute path; empty for a catalog in memory
  std::map<std::string, std::string> settings;  // those that belong to the process, in their normal form

  auto operator<=>(const EngineOptions&) const = default;
};

struct ConnectOptions {
  static constexpr int32_t kDefaultTextSize = 4000;

  std::string data_source;
  EngineOptions engine;
  wire::NamedValues session_settings;
  int32_t text_size = kDefaultTextSize;
};

// The first of a repeated key counts, and a data source's keys come last. Keys that mean nothing here give warnings.
[[nodiscard]] ConnectOptions resolve_options(wire::NamedValues keys, Diagnostics& diagnostics);

}  // namespace tenon::odbc
