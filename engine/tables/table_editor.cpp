#include "engine/tables/table_editor.h"

#include <fmt/format.h>

#include "core/names.h"
#include "engine/definitions.h"
#include "engine/tables/sequences.h"
#include "engine/tables/table_writer.h"
#include "engine/write/foreign_keys.h"
#include "engine/write/inner_statement.h"
#include "sql/bind/scope.h"

namespace tenon::engine {
namespace {

sql::FoundRelation as_view(const Located& view) {
  return {.name = view.name, .view = *view.relation->query(), .is_stored = !view.is_temporary};
}

// Nothing if it cannot be bound.
std::optional<std::vector<Column>> columns_of_view(NameLookup& names, const Located& view) {
  names.session().view_shapes.by_name.clear();
  try {
    return sql::describe_view(as_view(view), names.bind_options());
  } catch (const Error& error) {
    if (error.state() == SqlState::kQueryCanceled) throw;
    return std::nullopt;
  }
}

catalog::RelationName renamed(NameLookup& names, const Located& relation, const sql::RenameTable& rename) {
  const std::string& name = rename.name.name.empty() ? relation.name.name : rename.name.name;
  const bool moves = !rename.name.schema.empty();
  const Located place =
      place_new_relation(names, {moves ? rename.name.schema : relation.name.schema, name}, false, false).value();
  if (moves && (relation.is_temporary || place.is_temporary))
    throw not_supported("moving a relation into or out of the temporary schema");
  return place.name;
}

}  // namespace

TableEditor::TableEditor(NameLookup& names, const Located& place, catalog::Table table)
    : names_(names), name_(place.name), is_temporary_(place.is_temporary), table_(std::move(table)) {}

Located TableEditor::store() {
  const catalog::Relation* stored = contents().find(name_);
  if (stored == nullptr || *stored->table() != table_)
    names_.change(is_temporary_, [&](catalog::Contents& contents) { contents.put({name_, table_}); });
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
      names_.change(is_temporary_, [&](catalog::Contents& contents) { contents.put({from, changed}); });
  }
}

void TableEditor::keeping_views(std::string_view action, std::optional<catalog::Dependents> dependents,
                                const std::function<void()>& change) {
  std::vector<std::pair<Located, std::optional<std::vector<Column>>>> views;
  for (const Located& reader : names_.readers_of(name_)) {
    if (reader.relation->query() == nullptr) continue;
    store();
    views.emplace_back(reader, columns_of_view(names_, reader));
  }
  change();
  if (!views.empty()) store();
  for (const auto& [view, before] : views) {
    if (!before || !names_.exactly(view.name) || columns_of_view(names_, view) == before) continue;
    if (!dependents) {
      throw not_supported(fmt::format("{} that a view reads", action))
          .detail("The {} reads it.", describe(*view.relation))
          .hint("Drop the view first, and make it again afterwards.");
    }
    if (dependents == catalog::Dependents::kRestrict) throw catalog::still_needed(action, describe(*view.relation));
    drop_relations(names_, {view}, *dependents);
  }
}

void TableEditor::operator()(const sql::RenameTable& rename) {
  const Located table = store();
  const catalog::RelationName name = renamed(names_, table, rename);
  for (const catalog::Index& index : table_.indexes) {
    if (name.schema != name_.schema)
      static_cast<void>(place_new_relation(names_, {name.schema, index.name}, false, false));
  }
  const std::vector<Located> sequences = sequences_of(names_, name_);
  edit_references([&](const catalog::RelationName& /*from*/, catalog::ForeignKey& key) {
    key.table = name;
    return true;
  });
  store();
  names_.change(is_temporary_, [&](catalog::Contents& contents) {
    for (const Located& own : sequences) {
      catalog::Sequence sequence = *own.relation->sequence();
      sequence.table = name;
      contents.put({own.name, sequence});
    }
  });
  rename_relation(names_, store(), rename);
  name_ = name;
}

void TableEditor::operator()(const sql::SetOwner& set) {
  set_owner(names_, store(), set.role);
  table_ = *contents().find(name_)->table();
}

void rename_relation(NameLookup& names, const Located& relation, const sql::RenameTable& rename) {
  const catalog::RelationName name = renamed(names, relation, rename);
  for (const Located& reader : names.readers_of(relation.name)) {
    if (reader.relation->query() != nullptr) continue;
    throw not_supported(fmt::format("renaming a {} that a table's definition names", relation.relation->kind()))
        .detail("The {} names it.", describe(*reader.relation));
  }
  catalog::Relation moved{name, relation.relation->definition};
  // Its name has stood for that on its server.
  if (auto* foreign = std::get_if<catalog::ForeignTable>(&moved.definition);
      foreign != nullptr && names.catalog().server(foreign->server).wrapper != connectors::kFilesWrapper &&
      !foreign->options.contains("query"))
    foreign->options.try_emplace(std::string(connectors::kTableNameOption), relation.name.name);
  const auto move = [&](catalog::Contents& contents) {
    const auto state = relation.table() != nullptr ? contents.states.at(relation.table()->id) : nullptr;
    for (const catalog::Grant& grant : std::set(contents.access.grants)) {
      if (grant.object == relation.name) contents.access.grants.insert({name, grant.grantee, grant.privilege});
    }
    catalog::erase_grants_on(contents.access, relation.name);
    contents.erase(relation.name);
    contents.put(moved);
    if (state) contents.states.set(state->id, state);
  };
  keep_views_through(names, {relation.name, name}, [&] { names.change(relation.is_temporary, move); });
}

void keep_views_through(NameLookup& names, const sql::Renaming& renaming, const std::function<void()>& rename) {
  struct Rewritten {
    Located view;
    std::vector<Column> columns;
    catalog::View text;
  };
  const auto refusal = [](const Located& view) {
    return not_supported("renaming what this view reads")
        .detail("The text of the {} cannot be made to follow.", describe(*view.relation))
        .hint("Drop the view first, and make it again afterwards.");
  };
  std::vector<Rewritten> views;
  for (const Located& view : names.readers_of(renaming.relation)) {
    if (view.relation->query() == nullptr) continue;
    const std::optional<std::vector<Column>> columns = columns_of_view(names, view);
    if (!columns) throw refusal(view);
    views.push_back({view, *columns, sql::after_renaming(as_view(view), renaming, names.bind_options())});
  }
  rename();
  for (const auto& [view, columns, text] : views) {
    catalog::Relation relation = *view.relation;
    auto* table = std::get_if<catalog::Table>(&relation.definition);
    (table != nullptr ? table->materialization->query : std::get<catalog::View>(relation.definition)) = text;
    names.change(view.is_temporary, [&](catalog::Contents& contents) { contents.put(relation); });
  }
  for (const auto& [view, columns, text] : views) {
    if (columns_of_view(names, names.exactly(view.name).value()) != columns) throw refusal(view);
  }
  names.session().view_shapes.by_name.clear();
}

void set_owner(NameLookup& names, const Located& relation, const std::string& role) {
  names.rights().require_administrator("change an owner");
  if (relation.is_temporary) throw not_supported("an owner for what lasts only as long as this session");
  names.change_catalog([&](catalog::Change& change) { change.set_owner(relation.name, role); });
}

}  // namespace tenon::engine
