#include "catalog/user_mappings.h"
#include "connectors/files/wrapper.h"
#include "core/names.h"
#include "engine/as_code/secrets.h"
#include "engine/definitions.h"
#include "sql/bind/scope.h"

namespace tenon::engine {
namespace {

using catalog::Change;
using catalog::RelationName;

// Whether to go on: throws for a name that is taken, unless the statement allows for that.
bool is_free(NameLookup& names, bool taken, const std::string& name, bool if_not_exists) {
  if (taken && !if_not_exists) throw Error(SqlState::kDuplicateTable, "relation \"{}\" already exists", name);
  if (taken) names.session().notices.push_back(fmt::format("\"{}\" already exists, skipping", name));
  return !taken;
}

// Whether `view` reads `target`, directly or through the session's views.
bool reads(const catalog::Contents& temporary, const catalog::View& view, const RelationName& target) {
  std::set<RelationName> seen(view.reads.begin(), view.reads.end());
  for (std::vector<RelationName> pending = view.reads; !pending.empty();) {
    const catalog::Relation* own = temporary.find(pending.back());
    pending.pop_back();
    if (own == nullptr || own->view() == nullptr) continue;
    std::ranges::copy_if(own->view()->reads, std::back_inserter(pending),
                         [&](const RelationName& name) { return seen.insert(name).second; });
  }
  return seen.contains(target);
}

// The shape of a view is known only with those of all that it reads, so the search ends at any that is not known.
void forget_shapes(NameLookup& names, const RelationName& view) {
  for (std::vector<RelationName> pending{view}; !pending.empty();) {
    const RelationName name = std::move(pending.back());
    pending.pop_back();
    if (names.session().view_shapes.by_name.erase(name) == 0) continue;
    for (const Located& reader : names.readers_of(name)) pending.push_back(reader.name);
  }
}

// As in PostgreSQL, a view that others read keeps its columns, and may only gain more after them.
void check_replacement(NameLookup& names, const RelationName& name, const std::vector<Column>& columns) {
  if (!names.exactly(name) || names.readers_of(name).empty()) return;
  const Located old = names.locate({name.schema, name.name}, {});
  if (old.view() == nullptr) return;
  if (!old.is_temporary) names.rights().require_owner(*old.relation);
  std::vector<Column> kept;
  try {
    kept = sql::describe_view(names.find({name.schema, name.name}, {}), names.bind_options());
  } catch (const Error& error) {
    // Replacing a view whose source is gone is the way to mend it.
    if (error.state() == SqlState::kQueryCanceled) throw;
  }
  const auto refusal = [&](const std::string& message) {
    return Error(SqlState::kInvalidTableDefinition, "{}", message)
        .detail("Another view reads \"{}\".", name.name)
        .hint("Keep its columns and add new ones at the end, or use DROP VIEW … CASCADE first.");
  };
  if (columns.size() < kept.size()) throw refusal("cannot drop columns from view");
  for (size_t i = 0; i < kept.size(); ++i) {
    if (!equal_ignoring_case(columns[i].name, kept[i].name))
      throw refusal(fmt::format("cannot change name of view column \"{}\" to \"{}\"", kept[i].name, columns[i].name));
    if (columns[i].type.base_name() != kept[i].type.base_name()) {
      throw refusal(fmt::format("cannot change data type of view column \"{}\" from {} to {}", kept[i].name,
                                kept[i].type.base_name(), columns[i].type.base_name()));
    }
  }
}

// A replaced view may have lost columns, whose grants must not fall to later ones of those names.
void forget_other_columns(catalog::Contents& contents, const RelationName& view, const std::vector<Column>& columns) {
  std::set<std::string> gone;
  for (const catalog::Grant& grant : catalog::grants_on(contents.access.grants, view)) gone.insert(grant.column);
  for (const catalog::Comment& comment : catalog::comments_within(contents, view)) gone.insert(comment.subject.part);
  gone.erase("");
  for (const Column& column : columns) gone.erase(column.name);
  for (const std::string& column : gone)
    catalog::rename_attached_part(contents, {view, catalog::Subject::Kind::kColumn, column}, "");
}

// Whether an import has made it for that table of the server. It may have been given more options since.
bool is_import_of(const catalog::Relation& relation, const std::string& server, const connectors::RemoteTable& remote) {
  const catalog::ForeignTable* table = relation.foreign();
  return table != nullptr && table->server == server && std::ranges::all_of(remote.options, [&](const auto& option) {
           const bool is_own_name = option.first == connectors::kTableNameOption;
           return connectors::find_option(table->options, option.first)
                      .value_or(is_own_name ? relation.name.name : "") == option.second;
         });
}

// A comment that was written here stays.
void import_comments(catalog::Contents& contents, const RelationName& table,
                     const connectors::TableComments& comments) {
  for (const catalog::Comment& old : catalog::comments_within(contents, table)) {
    if (old.is_imported && !comments.contains(old.subject.part)) contents.comments.erase(old.subject);
  }
  for (const auto& [column, text] : comments) {
    using enum catalog::Subject::Kind;
    const catalog::Subject subject{table, column.empty() ? kRelation : kColumn, column};
    const auto old = contents.comments.find(subject);
    if (old == contents.comments.end() || (old->second.is_imported && old->second.text != text))
      contents.put(catalog::Comment{subject, text, true});
  }
}

// They are not dropped, since views and grants would go with them.
void note_vanished_tables(NameLookup& names, const std::string& schema, const std::string& server,
                          const std::string& remote_schema, const std::vector<connectors::RemoteTable>& tables) {
  std::set<std::string> present;
  for (const connectors::RemoteTable& table : tables) present.insert(table.name);
  const auto& relations = names.catalog().contents().relations;
  for (auto at = relations.lower_bound({schema, ""}); at != relations.end() && at->first.schema == schema; ++at) {
    const catalog::ForeignTable* table = at->second->foreign();
    if (table == nullptr || table->server != server ||
        connectors::find_option(table->options, connectors::kSchemaNameOption).value_or(remote_schema) != remote_schema)
      continue;
    const auto remote = connectors::find_option(table->options, connectors::kTableNameOption);
    if (remote && !present.contains(*remote))
      names.session().notices.push_back(
          fmt::format("foreign table \"{}\" is kept, but its server no longer lists it", at->first.name));
  }
}

}  // namespace

catalog::ForeignTable with_header_names(NameLookup& names, const RelationName& name, catalog::ForeignTable table) {
  if (table.columns.empty() || names.catalog().server(table.server).wrapper != connectors::kFilesWrapper) return table;
  // The file is looked for just as it will be once the table is stored.
  Change trial(names.catalog(), names.session().working_directory);
  trial.contents().relations.contains(name) ? trial.change_table(name, table, {}) : trial.add_table(name, table);
  const connectors::TableDefinition definition = trial.definition_of(*trial.contents().relations.at(name));
  table.header_names = connectors::files::read_header_names(definition, names.caller()).value_or("");
  return table;
}

void check_schema_name(const std::string& name) {
  if (name.starts_with("pg_") || equal_ignoring_case(name, kInformationSchema) || name == sql::kCatalogName)
    throw Error(SqlState::kDuplicateSchema, "the schema name \"{}\" is reserved", name);
}

void require_right_to_make_schemas(NameLookup& names) {
  if (!names.rights().has("", catalog::Privilege::kCreate))
    throw Error(SqlState::kInsufficientPrivilege, "permission denied for database {}", sql::kCatalogName)
        .hint("It takes GRANT CREATE ON DATABASE to define a schema.");
}

std::string define(NameLookup& names, const sql::CreateSchema& create) {
  require_right_to_make_schemas(names);
  check_schema_name(create.name);
  const std::string owner = create.owner.value_or(owner_of_new(names, false));
  names.rights().require_member(owner);
  // Names match in any letter case, so one that is spelt exactly would take the place of another's schema.
  const std::string* alike = names.catalog().find_schema(create.name);
  if (alike != nullptr && *alike != create.name) names.rights().require_schema_owner(*alike);
  names.change_catalog([&](Change& change) {
    if (!create.if_not_exists || is_free(names, change.contents().schemas.contains(create.name), create.name, true))
      change.add_schema(create.name, owner);
  });
  return "CREATE SCHEMA";
}

std::string define(NameLookup& names, const sql::CreateServer& create) {
  names.rights().require_administrator("define a server");
  catalog::Server server = create.server;
  const std::shared_ptr<const catalog::Snapshot>& applied_to = names.session().applied_to;
  if (applied_to && applied_to->contents().servers.contains(server.name))
    server.options = with_secrets_of(applied_to->server(server.name).options, server.options);
  names.change_catalog([&](Change& change) {
    if (!create.if_not_exists || is_free(names, change.contents().servers.contains(server.name), server.name, true))
      change.add_server(server);
  });
  return "CREATE SERVER";
}

std::string define(NameLookup& names, const sql::AlterServer& alter) {
  names.rights().require_administrator("define a server");
  names.change_catalog([&](Change& change) { change.change_server(alter.name, alter.options); });
  return "ALTER SERVER";
}

std::string define(NameLookup& names, const sql::CreateForeignTable& create) {
  names.rights().require_administrator("define a foreign table");
  const RelationName name = names.place_for(create.name, false);
  if (is_free(names, names.is_taken(name), name.name, create.if_not_exists)) {
    catalog::ForeignTable table = create.table;
    table.owner = owner_of_new(names, false);
    const std::shared_ptr<const catalog::Snapshot>& applied_to = names.session().applied_to;
    if (const catalog::Relation* old = applied_to ? applied_to->contents().find(name) : nullptr;
        old != nullptr && old->foreign() != nullptr)
      table.options = with_secrets_of(old->foreign()->options, table.options);
    table = with_header_names(names, name, std::move(table));
    names.change_catalog([&](Change& change) { change.add_table(name, table); });
  }
  return "CREATE FOREIGN TABLE";
}

std::string define(NameLookup& names, const sql::ImportSchema& import) {
  names.rights().require_administrator("define a foreign table");
  const catalog::Server& server = names.catalog().server(import.server);
  const std::string& schema = names.catalog().schema(import.local_schema);
  const std::vector<connectors::RemoteTable> tables = names.catalog().list_remote_tables(
      catalog::with_mapped_login(server, names.rights().access(), names.rights().role()), import.remote_schema,
      names.caller());
  std::vector<bool> listed(tables.size());
  for (const std::string& name : import.listed) {
    const std::vector<size_t> found = sql::matching(tables, name);
    if (found.empty()) {
      throw sql::with_nearest(Error(SqlState::kUndefinedTable, "server \"{}\" has no table \"{}\"", server.name, name),
                              name, tables);
    }
    for (const size_t i : found) listed[i] = true;
  }
  names.change_catalog([&](Change& change) {
    for (size_t i = 0; i < tables.size(); ++i) {
      const RelationName name{schema, tables[i].name};
      if (listed[i] != import.only_listed) continue;
      is_free(names, names.temporary().find(name) != nullptr, name.name, false);
      const catalog::Relation* known = change.contents().find(name);
      if (known == nullptr || !is_import_of(*known, server.name, tables[i]))
        change.add_table(name,
                         {.server = server.name, .options = tables[i].options, .owner = owner_of_new(names, false)});
      import_comments(change.edit(), name, tables[i].comments);
    }
  });
  if (!import.only_listed) note_vanished_tables(names, schema, server.name, import.remote_schema, tables);
  return "IMPORT FOREIGN SCHEMA";
}

std::string define(NameLookup& names, const sql::CreateView& create) {
  SessionState& session = names.session();
  const RelationName name = names.place_for(create.name, create.temporary);
  catalog::View view = create.view;
  std::erase_if(view.reads, [](const RelationName& read) { return is_system_schema(read.schema); });
  const catalog::Relation* own = names.temporary().find(name);
  const bool replaces_own = create.replace && own != nullptr && own->view() != nullptr;
  const bool of_session =
      replaces_own || name.schema == kTempSchema ||
      std::ranges::any_of(view.reads, [&](auto& read) { return names.temporary().find(read) != nullptr; });
  if (create.replace) check_replacement(names, name, create.columns);
  // What is known of a dropped view of this name no longer holds, nor what is of the readers of one that is replaced.
  forget_shapes(names, name);
  if (!of_session) {
    is_free(names, own != nullptr || (!names.exactly(name) && names.is_taken(name)), name.name, false);
    names.rights().require(name.schema, catalog::Privilege::kCreate);
    view.owner = owner_of_new(names, false);
    uint64_t& shapes_epoch = session.view_shapes.epoch;
    const uint64_t epoch_read = names.catalog().epoch();
    bool is_only_change = false;
    names.change_catalog([&](Change& change) {
      is_only_change = change.epoch() == shapes_epoch && change.epoch() == epoch_read;
      const auto old = change.contents().relations.find(name);
      if (create.replace && old != change.contents().relations.end()) names.rights().require_owner(*old->second);
      change.add_view(name, view, create.replace);
      forget_other_columns(change.edit(), name, create.columns);
    });
    if (is_only_change) shapes_epoch = names.catalog().epoch();
    return "CREATE VIEW";
  }
  is_free(names, !replaces_own && names.is_taken(name), name.name, false);
  if (replaces_own && reads_more(view, *own->view()) && reads(names.temporary(), view, name))
    throw Error(SqlState::kInvalidObjectDefinition, "view \"{}\" would read itself", name.name);
  view.base_directory = directory_of(view, session.working_directory);
  names.change(true, [&](catalog::Contents& contents) { contents.put({name, view}); });
  if (name.schema != kTempSchema)
    session.notices.push_back(fmt::format("view \"{}\" lasts only as long as this session", name.name));
  return "CREATE VIEW";
}

std::optional<Located> place_new_relation(NameLookup& names, const sql::QualifiedName& written, bool temporary,
                                          bool may_skip) {
  const RelationName name = names.place_for(written, temporary);
  if (name.schema != kTempSchema && !names.rights().has(name.schema, catalog::Privilege::kCreate)) {
    throw Error(SqlState::kInsufficientPrivilege, "permission denied for schema {}", name.schema)
        .hint("Anyone may make a TEMP table, which goes with the session.");
  }
  if (!is_free(names, names.is_taken(name), name.name, may_skip)) return std::nullopt;
  if (names.catalog().contents().types.contains(name))
    throw Error(SqlState::kDuplicateObject, "type \"{}\" already exists", name.name);
  return Located{name, nullptr, name.schema == kTempSchema};
}

std::string owner_of_new(NameLookup& names, bool is_temporary) {
  return names.session().has_role() && !is_temporary ? names.rights().role() : "";
}

std::string named_schema(NameLookup& names, const std::string& name) {
  // The catalog's own error would name the nearest schema, which may be hidden.
  if (names.catalog().find_schema(name) == nullptr && !names.rights().is_administrator())
    throw Error(SqlState::kInvalidSchemaName, "schema \"{}\" does not exist", name);
  return names.catalog().schema(name);
}

std::string owned_schema(NameLookup& names, const std::string& name) {
  std::string schema = named_schema(names, name);
  names.rights().require_schema_owner(schema);
  return schema;
}

std::string spelled_column(NameLookup& names, const Located& relation, const std::string& name) {
  // A dump names many, and needs no source for that.
  const catalog::ForeignTable* foreign = relation.relation->foreign();
  if (names.session().is_applying && foreign != nullptr && foreign->columns.empty()) return name;
  std::vector<Column> columns;
  try {
    columns = foreign != nullptr && !foreign->columns.empty() ? foreign->columns : names.columns_of(relation);
  } catch (const Error& error) {
    // A view's owner may be given the right to what it reads only later.
    if (relation.view() != nullptr && error.state() == SqlState::kInsufficientPrivilege) return name;
    throw;
  }
  const std::vector<size_t> found = sql::matching(columns, name);
  if (found.size() == 1) return columns[found[0]].name;
  throw sql::with_nearest(
      Error(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name, relation.name.name),
      name, columns);
}

std::optional<Located> locate_indexed(NameLookup& names, const sql::QualifiedName& index, bool may_skip) {
  std::vector<std::string> path = names.session().settings.search_path;
  path.emplace(path.begin(), kTempSchema);
  for (const std::string& schema : index.schema.empty() ? path : std::vector{index.schema}) {
    for (const catalog::Contents* contents : {&names.temporary(), &names.catalog().contents()}) {
      if (const catalog::Relation* table = contents->find_indexed(schema, index.name))
        return locate_to_alter(names, {table->name.schema, table->name.name}, false);
    }
  }
  const Error error(SqlState::kUndefinedObject, "index \"{}\" does not exist", index.to_string());
  may_skip ? names.session().notices.push_back(error.message() + ", skipping") : throw error;
  return std::nullopt;
}

std::optional<Located> locate_to_alter(NameLookup& names, const sql::QualifiedName& name, bool may_skip) {
  SessionState& session = names.session();
  if (may_skip && !names.try_locate(name, session.settings.search_path)) {
    session.notices.push_back(fmt::format("relation \"{}\" does not exist, skipping", name.to_string()));
    return std::nullopt;
  }
  const Located found = names.locate(name, session.settings.search_path);
  if (!found.is_temporary) names.rights().require_owner(*found.relation);
  return found;
}

}  // namespace tenon::engine
