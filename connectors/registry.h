// The foreign-data wrappers: the kinds of source that a server can be.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "connectors/target.h"
#include "io/caller.h"
#include "source/options.h"
#include "source/table.h"

namespace tenon::connectors {

// All that it takes to open a table.
struct TableDefinition {
  std::string name;  // for messages; also the name in a database where the option table_name gives none
  Options server_options;
  Options table_options;
  std::vector<Column> columns;           // empty means infer
  std::filesystem::path base_directory;  // of relative paths; empty means the process's working directory

  std::string server_name;

  bool operator==(const TableDefinition&) const = default;
};

// A source's comments on a table, by the name of the column. That on the table itself has an empty name.
using TableComments = std::map<std::string, std::string>;

// A table that IMPORT FOREIGN SCHEMA would make, with no declared columns.
struct RemoteTable {
  std::string name;
  Options options;
  TableComments comments;
};

// Thread-safe.
class Wrapper {
 public:
  virtual ~Wrapper() = default;
  // These two look at names and values, not at the source.
  virtual void check_server_options(const Options& options) const = 0;
  virtual void check_table_options(const Options& options) const = 0;
  // In the order of their names. `server` defines no table.
  [[nodiscard]] virtual std::vector<RemoteTable> list_tables(const TableDefinition& server, std::string_view schema,
                                                             const Caller& caller) const = 0;
  // Checks the options too. For a file, the same Table comes back until that changes.
  [[nodiscard]] virtual std::shared_ptr<const Table> open(const TableDefinition& definition,
                                                          const Caller& caller) const = 0;
  // As Table::server_key.
  [[nodiscard]] virtual std::string server_key(const TableDefinition& /*definition*/) const { return {}; }
  // `table` is what open() gave. With `locks_rows`, no other writer changes a row unseen once it has been read.
  [[nodiscard]] virtual ChangeTarget to_change(std::shared_ptr<const Table> table, bool locks_rows) const;
  // Writes within the statement's transaction, and counts the rows. Throws 0A000 unless the source is a database.
  virtual uint64_t write(const TableDefinition& definition, const WriteRequest& request, const Caller& caller) const;
  // The columns of a table that it has opened whose type of number is Tenon's choice, and not the source's. They are
  // written as text, since that type could round what the source would keep.
  [[nodiscard]] virtual std::vector<size_t> guessed_columns(const Table& /*table*/) const { return {}; }
};

inline constexpr std::string_view kSchemaNameOption = "schema_name";
inline constexpr std::string_view kTableNameOption = "table_name";

// The wrapper of paths in FROM and of read_csv, whose table option `path` names the file.
inline constexpr std::string_view kFilesWrapper = "files";

// Matches in any letter case. Throws 42704 for an unknown one.
[[nodiscard]] const Wrapper& find_wrapper(std::string_view name);

}  // namespace tenon::connectors
