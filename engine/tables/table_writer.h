// A stored or temporary table, as a transaction changes its rows.
#pragma once

#include "engine/name_lookup.h"
#include "storage/part_writer.h"

namespace tenon::engine {

class TableWriter {
 public:
  // Takes the table's lock: with other writers, or alone. One that has it alone finds the table as the last has left
  // it.
  TableWriter(NameLookup& names, const Located& table, bool is_exclusive);

  [[nodiscard]] const catalog::RelationName& name() const { return table_.name; }
  [[nodiscard]] const catalog::Table& definition() const { return *definition_; }
  [[nodiscard]] storage::Home home() const;
  // As the transaction has it by now.
  [[nodiscard]] catalog::TableState state() const;
  void put(catalog::TableState state) const;

  struct Change {
    storage::RowSet erased;
    storage::Parts added;
    std::vector<const catalog::Index*> keys;  // that the added rows may repeat
    std::vector<std::string> conflict_keys;   // the indexes of ON CONFLICT
    bool updates_conflicts = false;
  };
  // Throws 40001 where another transaction has changed the same rows, and 23505 for a repeated key. Returns the id from
  // which the added rows are numbered.
  storage::RowId apply(const Change& change) const;
  void erase_all() const;
  [[nodiscard]] storage::Key key_of(const catalog::Index& index) const {
    return sql::compile_key(*definition_, index, names_.bind_options());
  }
  // Throws 23505 if the rows repeat a key of that new index.
  void check_new_index(const catalog::Index& index) const;

 private:
  [[nodiscard]] storage::LockedTable locked() const { return {definition_->id, table_.name.name}; }
  // With others' commits. Throws 40001 if the table's definition, or a foreign key that refers to it, has changed.
  [[nodiscard]] catalog::TableState latest_state() const;
  void lock_keys(const Change& change) const;
  [[nodiscard]] std::string key_text(const catalog::Index& index, std::span<const Value> values) const;

  NameLookup& names_;
  Transaction& transaction_;
  Located table_;
  std::shared_ptr<const catalog::Table> definition_;
  const catalog::Contents& seen_;  // what the statement was bound on
  bool is_shared_ = false;         // with other transactions
};

// "(a, b)=(1, 2)"
[[nodiscard]] std::string key_text(std::span<const std::string> columns, std::span<const Value> values);
[[nodiscard]] std::vector<std::string> column_names(const catalog::Table& table, std::span<const size_t> columns);
// As SQL.
[[nodiscard]] std::vector<std::string> index_parts(const catalog::Table& table, const catalog::Index& index);

}  // namespace tenon::engine
