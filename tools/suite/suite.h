// `tenon test`: runs regression suites.
#pragma once

#include "tools/suite/connection.h"

namespace tenon::tools {

struct SuiteOptions {
  std::vector<std::filesystem::path> suites;  // files and folders
  bool rewrite = false;
  std::optional<std::filesystem::path> junit;
  std::optional<std::string> odbc;
  std::optional<std::string> against;
  Settings settings;                                               // without `odbc`
  std::vector<std::pair<std::string, std::string>> odbc_settings;  // with it
};

// Prints failures and totals to standard output, and returns whether all passed. Call it from a DeepThread.
[[nodiscard]] bool run_suites(const SuiteOptions& options, const Interruption& interruption);

}  // namespace tenon::tools
