#include "engine/tables/table_editor.h"

#include <fmt/format.h>

#include "core/names.h"
#include "engine/definitions.h"
#include "engine/grants.h"
#include "engine/policies.h"
#include "engine/readers.h"
#include "engine/renaming.h"
#include "engine/tables/table_writer.h"
#include "engine/write/foreign_keys.h"
#include "engine/write/inner_statement.h"
#include "sql/bind/scope.h"

namespace tenon::engine {

TableEditor::TableEditor(NameLookup& names, const Located& place, catalog::Table table)
    : names_(names), name_(place.name), is_temporary_(place.is_temporary), table_(std::move(table)) {}

Located TableEditor::store() {
  const catalog::Relation* stored = contents().find(name_);
  if (stored == nullptr || *stored->table() != table_)
    names_.change(is_temporary_, [&](catalog::Contents& contents) {
      contents.put({name_, table_});
      stored == nullptr ? catalog::grant_defaults(contents, name_) : catalog::prune_attachments(contents, name_);
    });
  names_.refresh();
  names_.session().view_shapes.by_name.clear();
  return {name_, contents().find(name_), is_temporary_};
}

size_t TableEditor::find_column(const std::string& name) const {
  const std::vector<size_t> found = sql::matching(table_.columns, name);
  if (found.size() == 1) return found[0];
  throw sql::with_nearest(
      Error(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name, name_.name), name,
      table_.columns);
}

bool TableEditor::has_constraint(const std::string& name) const {
  const auto has = [&](const auto& list) {
    return std::ranges::any_of(list, [&](const auto& each) { return each.name == name; });
  };
  return has(table_.indexes) || has(table_.checks) || has(table_.foreign_keys);
}

std::string TableEditor::free_name(const std::string& stem) const {
  std::string name = stem;
  for (int suffix = 1; has_constraint(name) || names_.is_taken({name_.schema, name}); ++suffix)
    name = stem + std::to_string(suffix);
  return name;
}

catalog::StoredExpression TableEditor::checked_for(size_t column, const std::string& sql) const {
  const bool generates = table_.defaults[column].kind == catalog::ColumnDefault::Kind::kGenerated;
  return checked(sql, {generates ? "generated columns" : "DEFAULT expressions", table_.columns[column], false,
                       generates, generates});
}

catalog::StoredExpression TableEditor::checked(const std::string& sql, const sql::ExpressionUse& use) const {
  catalog::StoredExpression stored = sql::check_table_expression(sql, name_.name, table_, use, names_.bind_options());
  for (const catalog::RelationName& sequence : stored.sequences) {
    if (!is_temporary_ && names_.exactly(sequence)->is_temporary)
      throw not_supported("a temporary sequence in a stored table's definition");
  }
  return stored;
}

bool TableEditor::has_rows() const {
  return contents().states.contains(table_.id) && contents().state_of(table_).rows.live_rows() > 0;
}

std::shared_ptr<const connectors::Table> TableEditor::rows() {
  if (!has_rows()) return nullptr;
  return std::make_shared<storage::StoredTable>(table_.shape(), contents().state_of(table_).rows, false,
                                                names_.session().transaction.pin());
}

void TableEditor::rewrite(const std::shared_ptr<const connectors::Table>& old_rows,
                          const std::map<size_t, std::string>& values) {
  if (!contents().states.contains(table_.id)) return;
  TableWriter(names_, store(), true).erase_all();
  names_.refresh();
  if (!old_rows) return;
  std::vector<std::string> columns;
  std::vector<std::string> items;
  for (size_t i = 0; i < table_.columns.size(); ++i) {
    const std::string& name = table_.columns[i].name;
    if (table_.defaults[i].kind == catalog::ColumnDefault::Kind::kGenerated ||
        std::ranges::count(old_rows->describe().columns, name, &Column::name) == 0)
      continue;
    columns.push_back(name);
    items.push_back(values.contains(i) ? "(" + values.at(i) + "\n)" : enquote(name, '"'));
  }
  InnerStatement inner(names_);
  inner.write(fmt::format("INSERT INTO {} {} OVERRIDING SYSTEM VALUE SELECT {} FROM {} {}", sql_name(name_),
                          columns.empty() ? "" : "(" + sql_list(columns) + ")", fmt::join(items, ", "),
                          inner.lend(old_rows), enquote(name_.name, '"')));
  names_.refresh();
}

void TableEditor::edit_references(const std::function<bool(const catalog::RelationName&, catalog::ForeignKey&)>& edit) {
  const auto edited = [&](const catalog::RelationName& from, std::vector<catalog::ForeignKey> keys) {
    std::vector<catalog::ForeignKey> kept;
    for (catalog::ForeignKey& key : keys) {
      if (key.table != name_ || edit(from, key)) kept.push_back(std::move(key));
    }
    return kept;
  };
  table_.foreign_keys = edited(name_, table_.foreign_keys);
  for (const catalog::RelationName& from : contents().index.readers_of(name_)) {
    const catalog::Table* other = contents().find(from)->table();
    if (from == name_ || other == nullptr) continue;
    catalog::Table changed = *other;
    changed.foreign_keys = edited(from, other->foreign_keys);
    if (changed != *other)
      names_.change(is_temporary_, [&](catalog::Contents& contents) {
        contents.put({from, changed});
        catalog::prune_attachments(contents, from);
      });
  }
}

void TableEditor::keeping_views(std::string_view action, std::optional<catalog::Dependents> dependents,
                                const std::function<void()>& change) {
  keep_readers(names_, store().name, action, dependents, [&] {
    change();
    store();
  });
}

void TableEditor::operator()(const sql::RenameTable& rename) {
  name_ = rename_relation(names_, store(), rename);
  table_ = *contents().find(name_)->table();
}

void TableEditor::operator()(const sql::SetOwner& set) {
  set_owner(names_, store(), set.role);
  table_ = *contents().find(name_)->table();
}

void TableEditor::operator()(const sql::SetRowSecurity& set) { set_row_security(names_, store(), set); }

void TableEditor::operator()(const catalog::OptionEdit& /*edit*/) const {
  throw Error(SqlState::kWrongObjectType, "\"{}\" is not a foreign table", name_.name);
}

}  // namespace tenon::engine
