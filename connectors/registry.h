// The foreign-data wrappers: the kinds of source that a server can be.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "connectors/options.h"
#include "connectors/table.h"

namespace tenon::connectors {

// All that it takes to open a table.
struct TableDefinition {
  std::string name;  // for messages; also the name in a database where the option table_name gives none
  Options server_options;
  Options table_options;
  std::vector<Column> columns;           // empty means infer
  std::filesystem::path base_directory;  // of relative paths; empty means the process's working directory

  bool operator==(const TableDefinition&) const = default;
};

// A table that IMPORT FOREIGN SCHEMA would make, with no declared columns.
struct RemoteTable {
  std::string name;
  Options options;
};

class StatementFiles;

// Thread-safe.
class Wrapper {
 public:
  virtual ~Wrapper() = default;
  // These two look at names and values, not at the source.
  virtual void check_server_options(const Options& options) const = 0;
  virtual void check_table_options(const Options& options) const = 0;
  // In the order of their names.
  [[nodiscard]] virtual std::vector<RemoteTable> list_tables(const Options& server_options, std::string_view schema,
                                                             const std::filesystem::path& base_directory) const = 0;
  // Checks the options too. Cheap when repeated: the same Table comes back until its source changes.
  [[nodiscard]] virtual std::shared_ptr<const Table> open(const TableDefinition& definition) const = 0;
  // The same for one statement, which can then be cancelled, be started again with wider types, or reject rows.
  [[nodiscard]] virtual std::shared_ptr<const Table> open_for(const TableDefinition& definition,
                                                              StatementFiles& /*statement*/) const {
    return open(definition);
  }
};

// The wrapper of paths in FROM and of read_csv, whose table option `path` names the file.
inline constexpr std::string_view kFilesWrapper = "files";

// Matches in any letter case. Throws 0A000 for a wrapper that is not built, and 42704 for an unknown one.
[[nodiscard]] const Wrapper& find_wrapper(std::string_view name);

}  // namespace tenon::connectors
