// Those who add referring rows share a lock that one who takes keys away has alone. Each checks against all that has
// been committed once it has the lock, whatever its isolation.
#include "engine/write/foreign_keys.h"

#include <fmt/format.h>

#include "core/names.h"
#include "engine/tables/table_writer.h"
#include "engine/write/inner_statement.h"

namespace tenon::engine {
namespace {

using KeyAction = catalog::ForeignKey::Action;

void lock_references(NameLookup& names, const Located& table, bool is_exclusive) {
  Transaction& transaction = names.session().transaction;
  if (!table.is_temporary && transaction.is_committed(table.table()->id))
    transaction.locks().lock_references({table.table()->id, table.name.name}, is_exclusive);
}

std::shared_ptr<const connectors::Table> latest_rows(NameLookup& names, const Located& table,
                                                     storage::RowId first_row = 0) {
  Transaction& transaction = names.session().transaction;
  const Transaction::SnapshotPtr latest = table.is_temporary ? nullptr : transaction.latest_catalog();
  const catalog::Contents& contents = latest ? latest->contents() : *transaction.temporary();
  const catalog::Relation* now = contents.find(table.name);
  if (now == nullptr || *now != *table.relation) throw concurrent_change(table.name.name);
  storage::TableRows rows = contents.state_of(*table.table()).rows;
  std::erase_if(rows.segments, [&](const storage::Segment& segment) { return segment.first_row < first_row; });
  return std::make_shared<storage::StoredTable>(names.definition_of(table)->shape(), std::move(rows), false,
                                                transaction.pin());
}

std::string equalities(std::string_view left, std::span<const std::string> left_columns, std::string_view right,
                       std::span<const std::string> right_columns, std::string_view separator = " AND ") {
  std::vector<std::string> parts;
  for (size_t i = 0; i < left_columns.size(); ++i)
    parts.push_back(
        fmt::format("{}{} = {}{}", left, enquote(left_columns[i], '"'), right, enquote(right_columns[i], '"')));
  return fmt::format("{}", fmt::join(parts, separator));
}

// What the keys that one change has taken away mean for one foreign key that refers to them.
class TakenKeys {
 public:
  TakenKeys(NameLookup& names, const TableChange& change, Reference reference)
      : names_(names),
        keys_(change.old_keys),
        reference_(std::move(reference)),
        parent_(names.exactly(change.table).value()) {
    for (const std::string& column : reference_.key.referenced) {
      old_.push_back(fmt::format("old{}", parent_.table()->position_of(column)));
      new_.push_back(fmt::format("new{}", parent_.table()->position_of(column)));
    }
  }

  // False if it has taken none of this key's.
  [[nodiscard]] bool lock() const {
    InnerStatement inner(names_);
    if (inner.first_row(fmt::format("SELECT 1 FROM {} k WHERE k.is_deleted OR {}", inner.lend(keys_), has_changed()))
            .empty())
      return false;
    lock_references(names_, parent_, true);
    if (!parent_.is_temporary) static_cast<void>(names_.session().transaction.latest_catalog());
    return true;
  }

  void act(bool on_delete, std::deque<TableChange>& pending) const {
    const catalog::ForeignKey& key = reference_.key;
    const KeyAction action = on_delete ? key.on_delete : key.on_update;
    const std::string taken = on_delete ? "k.is_deleted" : "NOT k.is_deleted AND " + has_changed();
    if (action == KeyAction::kRestrict) check(taken);
    if (action == KeyAction::kRestrict || action == KeyAction::kNone) return;
    InnerStatement inner(names_);
    const std::string rest =
        fmt::format("{} k WHERE {} AND {}", inner.lend(keys_), taken, equalities("c.", key.columns, "k.", old_));
    const std::string value = action == KeyAction::kSetNull ? " = NULL" : " = DEFAULT";
    const std::string assignments = action == KeyAction::kCascade ? equalities("", key.columns, "k.", new_, ", ")
                                                                  : sql_list(key.columns, "", value + ", ") + value;
    inner.write(on_delete && action == KeyAction::kCascade
                    ? fmt::format("DELETE FROM {} c USING {}", sql_name(reference_.from), rest)
                    : fmt::format("UPDATE {} c SET {} FROM {}", sql_name(reference_.from), assignments, rest),
                {}, &pending);
  }

  // Without `taken`, a key that another row has now counts as kept.
  void check(const std::string& taken = "") const {
    const catalog::ForeignKey& key = reference_.key;
    InnerStatement inner(names_);
    const std::string is_gone =
        !taken.empty() ? taken
                       : fmt::format("NOT EXISTS (SELECT FROM {} p WHERE {})", inner.lend(latest_rows(names_, parent_)),
                                     equalities("p.", key.referenced, "k.", old_));
    const std::vector<Value> values = inner.first_row(fmt::format(
        "SELECT {} FROM {} k WHERE {} AND EXISTS (SELECT FROM {} c WHERE {})", sql_list(old_), inner.lend(keys_),
        is_gone, inner.lend(latest_rows(names_, names_.exactly(reference_.from).value())),
        equalities("c.", key.columns, "k.", old_)));
    if (values.empty()) return;
    throw Error(SqlState::kForeignKeyViolation,
                "update or delete on table \"{}\" violates foreign key constraint \"{}\" on table \"{}\"",
                parent_.name.name, key.name, reference_.from.name)
        .detail("Key {} is still referenced from table \"{}\".", key_text(key.referenced, values),
                reference_.from.name);
  }

 private:
  [[nodiscard]] std::string has_changed() const {
    return fmt::format("ROW({}) IS DISTINCT FROM ROW({})", sql_list(old_, "k."), sql_list(new_, "k."));
  }

  NameLookup& names_;
  std::shared_ptr<const connectors::Table> keys_;
  Reference reference_;
  Located parent_;
  std::vector<std::string> old_;
  std::vector<std::string> new_;
};

}  // namespace

std::vector<Reference> references_to(const catalog::Contents& contents, const catalog::RelationName& table) {
  std::vector<Reference> references;
  for (const catalog::RelationName& reader : contents.index.readers_of(table)) {
    const catalog::Table* other = contents.find(reader)->table();
    for (size_t i = 0; other != nullptr && i < other->foreign_keys.size(); ++i) {
      if (other->foreign_keys[i].table == table) references.push_back({reader, other->foreign_keys[i]});
    }
  }
  return references;
}

std::vector<size_t> referenced_columns(const catalog::Contents& contents, const catalog::Relation& table) {
  std::set<size_t> columns;
  for (const Reference& reference : references_to(contents, table.name)) {
    for (const std::string& column : reference.key.referenced) columns.insert(table.table()->position_of(column));
  }
  return {columns.begin(), columns.end()};
}

void check_references(NameLookup& names, const Reference& reference, storage::RowId first_row) {
  const catalog::ForeignKey& key = reference.key;
  const Located parent = names.exactly(key.table).value();
  lock_references(names, parent, false);
  InnerStatement inner(names);
  const std::string has_key =
      sql_list(key.columns, "c.", key.matches_fully ? " IS NOT NULL OR " : " IS NOT NULL AND ") + " IS NOT NULL";
  const std::vector<Value> values = inner.first_row(
      fmt::format("SELECT {} FROM {} c WHERE ({}) AND NOT EXISTS (SELECT FROM {} p WHERE {})", sql_list(key.columns),
                  inner.lend(latest_rows(names, names.exactly(reference.from).value(), first_row)), has_key,
                  inner.lend(latest_rows(names, parent)), equalities("p.", key.referenced, "c.", key.columns)));
  if (values.empty()) return;
  throw Error(SqlState::kForeignKeyViolation, "insert or update on table \"{}\" violates foreign key constraint \"{}\"",
              reference.from.name, key.name)
      .detail("Key {} is not present in table \"{}\".", key_text(key.columns, values), key.table.name);
}

void keep_foreign_keys(Writing& writing) {
  NameLookup& names = writing.names;
  std::vector<TakenKeys> taken;
  std::vector<std::pair<Reference, storage::RowId>> added;
  for (; !writing.changes.empty(); writing.changes.pop_front()) {
    const TableChange& change = writing.changes.front();
    const Located table = names.exactly(change.table).value();
    for (const catalog::ForeignKey& key : table.table()->foreign_keys) {
      std::vector<size_t> columns;
      for (const std::string& column : key.columns) columns.push_back(table.table()->position_of(column));
      const Reference reference{table.name, key};
      // An earlier change has the lower ids, and so the rows of this one too, which may be changed ones of its own.
      if (change.write.may_set(columns) &&
          std::ranges::count(added, reference, &decltype(added)::value_type::first) == 0)
        added.emplace_back(reference, change.first_new);
    }
    if (!change.old_keys) continue;
    for (Reference& reference : references_to(names.contents_of(table), table.name)) {
      const TakenKeys keys(names, change, std::move(reference));
      if (!keys.lock()) continue;
      if (change.write.has(sql::Write::Action::kDelete)) keys.act(true, writing.changes);
      if (change.write.has(sql::Write::Action::kUpdate)) keys.act(false, writing.changes);
      taken.push_back(keys);
    }
  }
  for (const TakenKeys& keys : taken) keys.check();
  for (const auto& [reference, first_row] : added) check_references(names, reference, first_row);
}

}  // namespace tenon::engine
