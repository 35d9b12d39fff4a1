#include "engine/tables/table_writer.h"

#include <fmt/format.h>

#include "connectors/remote/whole_write.h"
#include "core/names.h"
#include "engine/transaction/commands.h"
#include "engine/write/foreign_keys.h"
#include "storage/unique_keys.h"

namespace tenon::engine {

std::string key_text(std::span<const std::string> columns, std::span<const Value> values) {
  std::vector<std::string> texts;
  for (const Value& value : values) texts.push_back(value.is_null() ? "null" : to_text(value));
  return fmt::format("({})=({})", fmt::join(columns, ", "), fmt::join(texts, ", "));
}

std::vector<std::string> column_names(const catalog::Table& table, std::span<const size_t> columns) {
  std::vector<std::string> names;
  for (const size_t column : columns) names.push_back(table.columns[column].name);
  return names;
}

std::vector<std::string> index_parts(const catalog::Table& table, const catalog::Index& index) {
  std::vector<std::string> parts;
  for (const catalog::StoredExpression& part : index.parts) parts.push_back(part.sql);
  for (size_t i = 0; i < index.columns.size() && index.parts.empty(); ++i)
    parts.push_back(quote_name(table.columns[index.columns[i]].name));
  return parts;
}

TableWriter::TableWriter(NameLookup& names, const Located& table, bool is_exclusive)
    : names_(names),
      transaction_(names.session().transaction),
      table_(table),
      definition_(names.definition_of(table)),
      seen_(names.contents_of(table)) {
  seen_.state_of(*definition_).shelf->use_settings(names.session().settings, names.session().working_directory);
  if (table.is_temporary) return;
  require_writable(names.session());
  transaction_.write_to_store();
  is_shared_ = transaction_.is_committed(definition_->id);
  if (!is_shared_) return;
  transaction_.locks().lock_table(locked(), is_exclusive);
  if (!is_exclusive) return;
  // Under REPEATABLE READ, rows that it cannot see must not be rewritten or passed over.
  const storage::TableRows latest = latest_state().rows;
  const storage::TableRows own = state().rows;
  if (latest.next_row != own.next_row || latest.live_rows() != own.live_rows())
    throw concurrent_change(table.name.name);
}

storage::Home TableWriter::home() const {
  return {table_.name.name, seen_.state_of(*definition_).shelf,
          table_.is_temporary ? nullptr : transaction_.draft_maker()};
}

catalog::TableState TableWriter::state() const {
  return (table_.is_temporary ? *transaction_.temporary() : transaction_.catalog()->contents()).state_of(*definition_);
}

catalog::TableState TableWriter::latest_state() const {
  if (!is_shared_) return state();
  const Transaction::SnapshotPtr latest = transaction_.latest_catalog();
  const catalog::Relation* now = latest->contents().find(table_.name);
  if (now == nullptr || (now != table_.relation && *now != *table_.relation) ||
      references_to(latest->contents(), table_.name) != references_to(seen_, table_.name))
    throw concurrent_change(table_.name.name);
  return latest->contents().state_of(*definition_);
}

void TableWriter::put(catalog::TableState state) const {
  state.columns = definition_->columns;
  transaction_.put_rows(table_.name, table_.is_temporary, std::move(state));
}

void TableWriter::lock_keys(const Change& change) const {
  const storage::Shape shape = definition_->shape();
  uint64_t count = 0;
  for (const auto& part : change.added) count += part->rows() * change.keys.size();
  std::vector<uint64_t> hashes;
  for (const catalog::Index* key : change.keys) {
    for (size_t i = 0; i < change.added.size() && count <= storage::Locks::kMostSingleLocks; ++i) {
      for (const storage::KeyEntry entry : key_entries(shape, *change.added[i], key_of(*key), *home().shelf))
        hashes.push_back(storage::hash_in(entry));
    }
  }
  transaction_.locks().lock_keys(locked(), hashes, count);
}

storage::RowId TableWriter::apply(const Change& change) const {
  if (is_shared_) {
    // A statement that starts again keeps its locks, and then wants other rows but the same keys.
    lock_keys(change);
    transaction_.locks().lock_rows(locked(), change.erased);
  }
  catalog::TableState latest = latest_state();
  if (!latest.rows.has_all(change.erased)) throw concurrent_change(table_.name.name);
  const bool has_others_rows = latest.rows.next_row != seen_.state_of(*definition_).rows.next_row;
  const storage::RowId first_new = latest.rows.next_own_row;
  const auto changed = [&](catalog::TableState state) {
    state.rows.erase(change.erased);
    state.rows.append(change.added);
    return state;
  };
  latest = changed(std::move(latest));
  const storage::Shape shape = definition_->shape();
  for (const catalog::Index* key : change.keys) {
    const auto repeat = find_repeated_key(shape, latest.rows, key_of(*key), first_new, *home().shelf);
    if (!repeat) continue;
    const bool is_conflict_key = std::ranges::count(change.conflict_keys, key->name) > 0;
    if (is_conflict_key && !repeat->is_among_new_rows && has_others_rows) throw concurrent_change(table_.name.name);
    if (is_conflict_key && repeat->is_among_new_rows && change.updates_conflicts)
      throw connectors::remote::row_changed_twice("ON CONFLICT DO UPDATE");
    throw Error(SqlState::kUniqueViolation, "duplicate key value violates unique constraint \"{}\"", key->name)
        .detail("Key {} already exists.", key_text(*key, repeat->values));
  }
  if (!change.erased.empty() || !change.added.empty())
    put(is_shared_ && transaction_.is_repeatable() ? changed(state()) : std::move(latest));
  return first_new;
}

std::string TableWriter::key_text(const catalog::Index& index, std::span<const Value> values) const {
  return engine::key_text(index_parts(*definition_, index), values);
}

void TableWriter::erase_all() const {
  catalog::TableState emptied = state();
  emptied.rows.erase_all();
  put(std::move(emptied));
}

void TableWriter::check_new_index(const catalog::Index& index) const {
  const auto repeat = find_repeated_key(definition_->shape(), state().rows, key_of(index), 0, *home().shelf);
  if (!repeat) return;
  throw Error(SqlState::kUniqueViolation, "could not create unique index \"{}\"", index.name)
      .detail("Key {} is duplicated.", key_text(index, repeat->values));
}

}  // namespace tenon::engine
