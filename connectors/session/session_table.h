#pragma once

#include <functional>
#include <unordered_set>

#include "connectors/session/memory_table.h"

namespace tenon::connectors {

struct SessionIndex {
  std::string name;
  std::vector<size_t> columns;
  bool unique = false;
  bool primary = false;
  bool is_constraint = false;  // made by CREATE TABLE, so DROP INDEX may not drop it
};

// A table that lives as long as its session. A change applies whole or not at all, and never touches a snapshot.
class SessionTable {
 public:
  // Gives the rows of a change, a batch at a time.
  using RowSource = std::function<std::optional<Batch>()>;

  SessionTable(std::string name, std::vector<Column> columns, std::vector<Value> defaults);

  [[nodiscard]] const std::vector<Column>& columns() const { return facts_.columns; }
  [[nodiscard]] const std::vector<Value>& defaults() const { return defaults_; }
  [[nodiscard]] std::vector<SessionIndex> indexes() const;
  [[nodiscard]] std::shared_ptr<const Table> snapshot();
  [[nodiscard]] std::shared_ptr<const Table> snapshot_with_row_ids() const;

  void add_index(SessionIndex index);
  void drop_index(std::string_view name);

  // Each returns the number of rows. A row's last column is its id for `update` and `remove`.
  size_t insert(const RowSource& rows);
  size_t update(const RowSource& rows) { return replace(rows, true); }
  size_t remove(const RowSource& rows) { return replace(rows, false); }
  void truncate() { adopt({}); }

 private:
  using Keys = std::unordered_set<std::string>;
  struct HeldIndex {
    SessionIndex definition;
    Keys keys;
    size_t key_bytes = 0;
  };

  size_t replace(const RowSource& rows, bool with_new_values);
  void append(Chunks& chunks, const Batch& rows) const;
  void check_not_null(const Batch& rows) const;
  // Adds the rows' keys to `fresh`, and throws for one that it or `held` has already.
  void add_keys(const Batch& rows, HeldIndex& fresh, const Keys& held) const;
  void adopt(Chunks chunks);
  void account_for_keys(const std::vector<HeldIndex>& more);
  [[nodiscard]] std::vector<HeldIndex> empty_indexes() const;

  std::string name_;
  TableFacts facts_;
  std::vector<Value> defaults_;
  std::shared_ptr<MemoryAccount> memory_;
  Chunks chunks_;
  std::vector<HeldIndex> indexes_;
  Reservation key_memory_;
  std::shared_ptr<const Table> snapshot_;
};

}  // namespace tenon::connectors
