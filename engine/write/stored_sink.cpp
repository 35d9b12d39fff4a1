// Writes a plan's rows to a stored or temporary table. An update deletes the old row, and adds a new one.
#include "connectors/remote/whole_write.h"
#include "engine/kept_rows.h"
#include "engine/tables/table_writer.h"
#include "engine/write/seen_keys.h"
#include "engine/write/steps.h"

namespace tenon::engine {
namespace {

using Action = sql::Write::Action;

Batch columns_from(const Batch& rows, size_t first, size_t count) {
  const auto start = rows.columns.begin() + static_cast<ptrdiff_t>(first);
  return {{start, start + static_cast<ptrdiff_t>(count)}, rows.size};
}

Batch taken(const Batch& rows, const Selection& wanted) {
  return wanted.size() == rows.size ? rows : rows.take(wanted);
}

class StoredSink {
 public:
  StoredSink(Writing& writing, const Located& table, const sql::Step& step)
      : write_(*step.write),
        table_(writing.names, table, false),
        parts_(table_.definition().shape(), table_.home()),
        earlier_(writing.changed_rows[table_.definition().id]) {
    const SessionState& session = writing.names.session();
    if (step.rows) returned_.emplace(session, step.rows->describe().columns);
    for (size_t i = 0; i < write_.conflict_keys.size() && write_.skips_repeated_keys; ++i)
      keys_.push_back(table_.key_of(
          *std::ranges::find(table_.definition().indexes, write_.conflict_keys[i], &catalog::Index::name)));
    if (write_.old_columns.empty()) return;
    std::vector<Column> columns;
    for (const char* age : {"old", "new"}) {
      for (const size_t column : write_.old_columns)
        columns.push_back({fmt::format("{}{}", age, column), table_.definition().columns[column].type});
    }
    columns.push_back({"is_deleted", TypeId::kBoolean});
    old_keys_.emplace(session, std::move(columns));
  }

  void add(Batch rows) {
    if (write_.identity_count > 0) rows = taken(rows, erase_old_rows(rows));
    if (write_.skips_repeated_keys) rows = taken(rows, rows_with_new_keys(rows));
    if (rows.size == 0) return;
    count_ += rows.size;
    if (returned_) returned_->add(columns_from(rows, write_.carried_position(), write_.carried_count));
    if (old_keys_) keep_old_keys(taken(rows, rows_other_than(rows, Action::kInsert)));
    const Batch values = columns_from(rows, 0, write_.columns.size());
    parts_.add(write_.has(Action::kDelete) ? taken(values, rows_other_than(rows, Action::kDelete)) : values);
  }

  uint64_t finish(Writing& writing, sql::Step& step) {
    TableWriter::Change change{erased_.finish(), parts_.finish(), {}, write_.conflict_keys, write_.refuses_repeats};
    for (const catalog::Index& index : table_.definition().indexes) {
      if (index.is_unique && write_.may_set(index.columns)) change.keys.push_back(&index);
    }
    const storage::RowId first_new = table_.apply(change);
    earlier_ = earlier_.with(change.erased);
    if (returned_) step.rows->fill(returned_->finish());
    const bool has_old_keys = old_keys_ && !old_keys_->empty();
    if (has_old_keys || (!change.added.empty() && !table_.definition().foreign_keys.empty()))
      writing.changes.push_back({table_.name(), write_, first_new, has_old_keys ? old_keys_->finish() : nullptr});
    return count_;
  }

 private:
  [[nodiscard]] Action action_of(const Batch& rows, size_t row) const {
    return write_.branches[write_.has_branch() ? rows.columns[write_.branch_position()].data<int32_t>()[row] : 0]
        .action;
  }

  [[nodiscard]] Selection rows_other_than(const Batch& rows, Action action) const {
    Selection others;
    std::ranges::copy_if(all_rows(rows.size), std::back_inserter(others),
                         [&](uint32_t row) { return action_of(rows, row) != action; });
    return others;
  }

  // Gives the rows that do not change one a second time.
  Selection erase_old_rows(const Batch& rows) {
    const Vector& ids = rows.columns[write_.columns.size()];
    Selection kept;
    kept.reserve(rows.size);
    for (uint32_t row = 0; row < rows.size; ++row) {
      const auto id = ids.data<storage::RowId>()[row];
      if (ids.is_null(row) || (!earlier_.contains(id) && erased_.insert(id))) {
        kept.push_back(row);
      } else if (write_.refuses_repeats) {
        throw connectors::remote::row_changed_twice(write_.verb == "MERGE" ? "MERGE" : "ON CONFLICT DO UPDATE");
      }
    }
    return kept;
  }

  Selection rows_with_new_keys(const Batch& rows) {
    std::vector<Batch> keys;
    for (const storage::Key& key : keys_) keys.emplace_back(key.of(rows.select(key.columns))).size = rows.size;
    return seen_keys_.rows_with_new_keys(keys);
  }

  void keep_old_keys(const Batch& rows) {
    Batch keys = columns_from(rows, write_.old_position(), write_.old_columns.size());
    for (size_t i = 0; i < write_.old_columns.size(); ++i)
      keys.columns.push_back(write_.columns.empty() ? Vector(keys.columns[i]) : rows.columns[write_.old_columns[i]]);
    auto* is_deleted = keys.columns.emplace_back(TypeId::kBoolean, rows.size).mutable_data<uint8_t>();
    for (size_t row = 0; row < rows.size; ++row) is_deleted[row] = action_of(rows, row) == Action::kDelete ? 1 : 0;
    if (keys.size > 0) old_keys_->add(keys);
  }

  const sql::Write& write_;
  TableWriter table_;
  storage::PartWriter parts_;
  storage::RowSet& earlier_;
  storage::RowSet::Builder erased_;
  SeenKeys seen_keys_;
  std::vector<storage::Key> keys_;
  std::optional<KeptRows> returned_;
  std::optional<KeptRows> old_keys_;
  uint64_t count_ = 0;
};

}  // namespace

uint64_t write_to_table(Writing& writing, const Located& table, sql::Step& step) {
  StoredSink sink(writing, table, step);
  writing.run(std::move(step.plan), title_of(*step.write), [&](const connectors::RowSource& rows) {
    while (std::optional<Batch> batch = rows()) sink.add(*std::move(batch));
  });
  return sink.finish(writing, step);
}

}  // namespace tenon::engine
