#pragma once

#include <functional>

#include "connectors/session/unique_keys.h"
#include "connectors/target.h"

namespace tenon::connectors {

// A table that lives as long as its session. A change applies whole or not at all, and never touches a snapshot.
class SessionTable {
 public:
  // Gives the rows of a change, a batch at a time.

  SessionTable(std::string name, std::vector<Column> columns, std::vector<Value> defaults);
  SessionTable(const SessionTable&) = delete;
  SessionTable& operator=(const SessionTable&) = delete;

  // Call before each change: it says how much may stay in memory, and where the rest goes.
  void use_settings(const Settings& settings, const std::filesystem::path& working_directory);

  [[nodiscard]] const std::vector<Column>& columns() const { return facts_.columns; }
  [[nodiscard]] const std::vector<Value>& defaults() const { return defaults_; }
  [[nodiscard]] std::vector<SessionIndex> indexes() const;
  [[nodiscard]] std::shared_ptr<const Table> snapshot();
  [[nodiscard]] std::shared_ptr<const Table> snapshot_with_row_ids() const;

  // Gives the columns other types, in which their stored values mean the same.
  void retype(std::vector<Column> columns);
  void add_index(SessionIndex index);
  void drop_index(std::string_view name);

  // Each returns the number of rows. A row's last column is its id for `update` and `remove`.
  size_t insert(const RowSource& rows);
  size_t update(const RowSource& rows) { return replace(rows, true); }
  size_t remove(const RowSource& rows) { return replace(rows, false); }
  void truncate() { adopt({}); }

 private:
  size_t replace(const RowSource& rows, bool with_new_values);
  void append(Chunks& chunks, const Batch& rows);
  [[nodiscard]] cache::StoredBatch store(const Batch& rows);
  void check_not_null(const Batch& rows) const;
  [[nodiscard]] UniqueKeys index_rows(SessionIndex index, const Chunks& chunks) const;
  void adopt(Chunks chunks);

  std::string name_;
  TableFacts facts_;
  std::vector<Value> defaults_;
  cache::CacheRoom room_;
  std::optional<cache::BlockWriter> writer_;
  Chunks chunks_;
  std::vector<UniqueKeys> indexes_;
  std::shared_ptr<const Table> snapshot_;
};

}  // namespace tenon::connectors
