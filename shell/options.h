// The command line.
#pragma once

#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include "core/memory.h"
#include "core/settings.h"
#include "service/directory.h"
#include "shell/as_code.h"
#include "shell/odbc_install.h"
#include "shell/trino_catalogs.h"
#include "tools/print/printer.h"
#include "tools/suite/suite.h"
#include "tools/workflow/workflow.h"
#include "wire/endpoint.h"

namespace tenon::shell {

enum class ExitStatus : uint8_t { kSuccess = 0, kFailure = 1, kBadUsage = 2 };

struct Script {
  enum class Kind : uint8_t { kCommand, kFile };

  Kind kind;
  std::string value;  // the statements, or the file's name
};

struct ServeOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 5480;
  std::optional<uint16_t> http_port;
  std::string tls_certificate;  // both or neither
  std::string tls_key;
  std::string query_log;
  service::DirectoryOptions directory;
  size_t max_connections = 250;
  size_t max_message_size = 16 * kMegabyte;
  std::chrono::milliseconds login_timeout = std::chrono::seconds(10);
  std::chrono::milliseconds stop_timeout = std::chrono::seconds(10);
};

struct BackupOptions {
  std::filesystem::path catalog;
  std::filesystem::path folder;
};

struct Options {
  std::optional<ServeOptions> serve;
  bool private_engine = false;
  std::optional<tools::SuiteOptions> test;  // for `tenon test`, which uses none of the rest
  std::optional<tools::WorkflowOptions> workflow;
  std::optional<BackupOptions> backup;
  std::optional<std::filesystem::path> dump;  // the catalog
  std::optional<ApplyOptions> apply;
  std::optional<OdbcInstallOptions> odbc_install;
  std::optional<TrinoCatalogsOptions> trino_catalogs;
  std::optional<wire::ServiceOptions> service;  // of --connect
  std::optional<std::filesystem::path> catalog;
  std::vector<Script> scripts;  // in the order given
  tools::Layout layout;
  Settings settings;
  wire::NamedValues service_settings;
  std::map<std::string, std::string> variables;
};

// Gives a status instead where there is nothing to run, having printed the help or the fault.
[[nodiscard]] std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv);

}  // namespace tenon::shell
