#include "engine/renaming.h"

#include "connectors/rest/wrapper.h"
#include "core/names.h"
#include "engine/definitions.h"
#include "engine/policies.h"
#include "engine/readers.h"
#include "engine/roles.h"
#include "engine/tables/sequences.h"

namespace tenon::engine {
namespace {

void for_each_expression(catalog::Table& table, const std::function<void(catalog::StoredExpression&)>& edit) {
  for (catalog::ColumnDefault& given : table.defaults) edit(given.value);
  for (catalog::Check& check : table.checks) edit(check.condition);
  for (catalog::Index& index : table.indexes) {
    std::ranges::for_each(index.parts, edit);
    edit(index.predicate);
  }
}

// A table names another in a foreign key, and a sequence in an expression. A sequence names the table that owns it.
void follow_name(catalog::Relation& reader, const catalog::RelationName& from, const catalog::RelationName& to) {
  if (auto* sequence = std::get_if<catalog::Sequence>(&reader.definition)) sequence->table = to;
  auto* table = std::get_if<catalog::Table>(&reader.definition);
  if (table == nullptr) return;
  for (catalog::ForeignKey& key : table->foreign_keys) key.table = key.table == from ? to : key.table;
  const bool is_plain = to.schema == catalog::kPublicSchema || to.schema == kTempSchema;
  for_each_expression(*table, [&](catalog::StoredExpression& expression) {
    if (std::ranges::count(expression.sequences, from) == 0) return;
    std::ranges::replace(expression.sequences, from, to);
    expression.sql = sql::with_sequence_renamed(expression.sql, from,
                                                (is_plain ? "" : quote_name(to.schema) + ".") + quote_name(to.name));
  });
}

// Its name has stood for that on its server.
void keep_remote_name(NameLookup& names, catalog::ForeignTable& table, const std::string& name) {
  const std::string& wrapper = names.catalog().server(table.server).wrapper;
  if (wrapper != connectors::kFilesWrapper && wrapper != connectors::rest::kWrapperName &&
      !table.options.contains("query"))
    table.options.try_emplace(std::string(connectors::kTableNameOption), name);
}

// It checks no rights, and the name is free.
void move_relation(NameLookup& names, const Located& relation, const catalog::RelationName& name) {
  const catalog::RelationName old = relation.name;
  catalog::Relation moved{name, relation.relation->definition};
  if (auto* foreign = std::get_if<catalog::ForeignTable>(&moved.definition))
    keep_remote_name(names, *foreign, old.name);
  keep_readers_through(names, {old, name}, [&] {
    names.change(relation.is_temporary, [&](catalog::Contents& contents) {
      const auto state = relation.table() != nullptr ? contents.states.at(relation.table()->id) : nullptr;
      catalog::move_attachments(contents, old, name);
      contents.erase(old);
      contents.put(moved);
      if (state) contents.states.set(state->id, state);
    });
    for (const Located& reader : names.readers_of(old)) {
      if (reader.relation->query() != nullptr) continue;
      catalog::Relation changed = *reader.relation;
      follow_name(changed, old, name);
      names.change(reader.is_temporary, [&](catalog::Contents& contents) { contents.put(changed); });
    }
  });
}

// The names without a schema in every stored text, which are by now only those of types.
void follow_search_paths(catalog::Contents& contents, const std::string& from, const std::string& to) {
  const auto follow = [&](auto& text) { std::ranges::replace(text.search_path, from, to); };
  const auto relations = contents.relations;
  for (const auto& [name, relation] : relations) {
    catalog::Relation changed = *relation;
    if (changed.query() != nullptr) edit_query(changed, follow);
    if (auto* table = std::get_if<catalog::Table>(&changed.definition)) for_each_expression(*table, follow);
    if (changed != *relation) contents.put(std::move(changed));
  }
  for (auto& [table, security] : contents.access.row_security) {
    for (auto& [name, policy] : security.policies) {
      follow(policy.visible);
      follow(policy.check);
    }
  }
}

// Nothing records which texts name a type, so any that spells the schema before one of its types counts.
void require_no_qualified_types(const catalog::Contents& contents, const std::string& schema) {
  const auto require = [&](const auto& text) {
    std::string sql = ascii_lower(text.sql);
    std::erase_if(sql, [](char c) { return c == '"' || c == ' '; });
    for (const auto& [name, type] : contents.types) {
      if (name.schema != schema || sql.find(ascii_lower(schema + "." + name.name)) == std::string::npos) continue;
      throw not_supported("renaming a schema whose name a definition has before that of a type")
          .detail("The type is {}.", name.name);
    }
  };
  if (contents.types.empty()) return;
  for (const auto& [name, relation] : contents.relations) {
    if (relation->query() != nullptr) require(*relation->query());
    if (relation->table() == nullptr) continue;
    catalog::Table table = *relation->table();
    for_each_expression(table, require);
  }
  for (const auto& [table, security] : contents.access.row_security) {
    for (const auto& [name, policy] : security.policies) {
      require(policy.visible);
      require(policy.check);
    }
  }
}

void rename_schema(NameLookup& names, const std::string& written, const std::string& new_name) {
  const std::string old = owned_schema(names, written);
  require_right_to_make_schemas(names);
  check_schema_name(new_name);
  if (old == catalog::kPublicSchema) throw not_supported("renaming the schema public");
  if (const std::string* alike = names.catalog().find_schema(new_name); alike != nullptr && *alike != new_name)
    names.rights().require_schema_owner(*alike);
  require_no_qualified_types(names.catalog().contents(), old);
  names.change_catalog([&](catalog::Change& change) {
    change.add_schema(new_name);
    catalog::erase_attachments(change.edit(), {new_name, ""});
  });
  for (const bool is_temporary : {false, true}) {
    const auto relations = (is_temporary ? names.temporary() : names.catalog().contents()).relations;
    for (auto at = relations.lower_bound({old, ""}); at != relations.end() && at->first.schema == old; ++at)
      move_relation(names, names.exactly(at->first).value(), {new_name, at->first.name});
  }
  // Views have been bound as their relations moved, for which the types had to stay where they were.
  names.change(true, [&](catalog::Contents& contents) { follow_search_paths(contents, old, new_name); });
  names.change(false, [&](catalog::Contents& contents) {
    follow_search_paths(contents, old, new_name);
    for (auto& [name, type] : std::exchange(contents.types, {})) {
      const catalog::RelationName moved{name.schema == old ? new_name : name.schema, name.name};
      if (moved != name) catalog::move_attachments(contents, name, moved);
      contents.types[moved] = std::move(type);
    }
    catalog::move_attachments(contents, {old, ""}, {new_name, ""});
    contents.schemas.erase(old);
  });
}

}  // namespace

catalog::RelationName rename_relation(NameLookup& names, const Located& relation, const sql::RenameTable& rename) {
  const bool moves = !rename.name.schema.empty();
  const auto place = [&](const std::string& name) {
    return place_new_relation(names, {moves ? rename.name.schema : relation.name.schema, name}, false, false).value();
  };
  if (moves && names.place_for({rename.name.schema, relation.name.name}, false) == relation.name) return relation.name;
  const Located target = place(moves ? relation.name.name : rename.name.name);
  if (moves && (relation.is_temporary || target.is_temporary))
    throw not_supported("moving a relation into or out of the temporary schema");
  if (const catalog::Sequence* sequence = relation.relation->sequence();
      moves && sequence != nullptr && !sequence->column.empty()) {
    throw Error(SqlState::kFeatureNotSupported, "cannot move an owned sequence into another schema")
        .detail("Sequence \"{}\" is linked to table \"{}\".", relation.name.name, sequence->table.name);
  }
  for (size_t i = 0; moves && relation.table() != nullptr && i < relation.table()->indexes.size(); ++i)
    place(relation.table()->indexes[i].name);
  move_relation(names, relation, target.name);
  for (const Located& sequence : moves ? sequences_of(names, target.name) : std::vector<Located>())
    move_relation(names, sequence, place(sequence.name.name).name);
  return target.name;
}

void rename_column(NameLookup& names, const Located& relation, const std::string& column, const std::string& new_name,
                   const std::function<void()>& rename) {
  sql::Renaming renaming{relation.name, relation.name, column, new_name};
  const catalog::ForeignTable* foreign = relation.relation->foreign();
  for (const Column& each : foreign != nullptr ? foreign->columns : names.columns_of(relation))
    renaming.columns.push_back(each.name);
  if (std::ranges::count(renaming.columns, new_name) > 0)
    throw Error(SqlState::kDuplicateColumn, "column \"{}\" of relation \"{}\" already exists", new_name,
                relation.name.name);
  keep_readers_through(names, renaming, [&] {
    names.change(relation.is_temporary, [&](catalog::Contents& contents) {
      catalog::rename_attached_part(contents, {relation.name, catalog::Subject::Kind::kColumn, column}, new_name);
    });
    rename();
  });
}

catalog::View with_column_renamed(NameLookup& names, const Located& view, const std::string& column,
                                  const std::string& new_name) {
  std::vector<std::string> listed;
  const size_t given = view.relation->query()->column_names.size();
  bool is_listed = false;
  for (const Column& each : names.columns_of(view)) {
    if (is_listed && listed.size() >= given) break;
    is_listed |= each.name == column;
    listed.push_back(each.name == column ? new_name : each.name);
  }
  return sql::with_column_names(query_of(view), std::move(listed), names.bind_options());
}

std::string define(NameLookup& names, const sql::Rename& rename) {
  using enum catalog::Subject::Kind;
  const std::string& name = rename.name.name;
  switch (rename.kind) {
    case kSchema: rename_schema(names, name, rename.new_name); return "ALTER SCHEMA";
    case kRole: rename_role(names, name, rename.new_name); return "ALTER ROLE";
    case kPolicy: rename_policy(names, rename); return "ALTER POLICY";
    case kServer:
      names.rights().require_administrator("define a server");
      names.change_catalog([&](catalog::Change& change) { change.rename_server(name, rename.new_name); });
      return "ALTER SERVER";
    default:
      if (const std::optional<Located> table = locate_indexed(names, rename.name, rename.if_exists)) {
        static_cast<void>(place_new_relation(names, {table->name.schema, rename.new_name}, false, false));
        define(names, sql::AlterTable{{table->name.schema, table->name.name},
                                      {sql::RenamePart{false, name, rename.new_name}},
                                      "CREATE INDEX"});
      }
      return "ALTER INDEX";
  }
}

}  // namespace tenon::engine
