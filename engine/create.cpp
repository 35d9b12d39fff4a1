#include "connectors/files/wrapper.h"
#include "core/names.h"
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

catalog::ForeignTable with_header_names(NameLookup& names, const RelationName& name, catalog::ForeignTable table) {
  if (table.columns.empty() || names.catalog().server(table.server).wrapper != connectors::kFilesWrapper) return table;
  // The file is looked for just as it will be once the table is stored.
  Change trial(names.catalog(), names.session().working_directory);
  trial.add_table(name, table);
  const connectors::TableDefinition definition = trial.definition_of(*trial.contents().relations.at(name));
  table.header_names = connectors::files::read_header_names(definition, names.caller()).value_or("");
  return table;
}

}  // namespace

std::string define(NameLookup& names, const sql::CreateSchema& create) {
  names.rights().require_administrator("define a schema");
  if (create.name.starts_with("pg_") || equal_ignoring_case(create.name, kInformationSchema) ||
      create.name == sql::kCatalogName) {
    throw Error(SqlState::kDuplicateSchema, "the schema name \"{}\" is reserved", create.name);
  }
  names.change_catalog([&](Change& change) {
    if (!create.if_not_exists || is_free(names, change.contents().schemas.contains(create.name), create.name, true)) {
      change.add_schema(create.name);
    }
  });
  return "CREATE SCHEMA";
}

std::string define(NameLookup& names, const sql::CreateServer& create) {
  names.rights().require_administrator("define a server");
  names.change_catalog([&](Change& change) {
    const std::string& name = create.server.name;
    if (!create.if_not_exists || is_free(names, change.contents().servers.contains(name), name, true))
      change.add_server(create.server);
  });
  return "CREATE SERVER";
}

std::string define(NameLookup& names, const sql::AlterServer& alter) {
  names.rights().require_administrator("define a server");
  names.change_catalog([&](Change& change) {
    std::vector<std::string> removed = alter.dropped;
    connectors::Options added = alter.added;
    for (const auto& option : alter.changed) removed.push_back(added.insert(option).first->first);
    change.change_server(alter.name, removed, std::move(added));
  });
  return "ALTER SERVER";
}

std::string define(NameLookup& names, const sql::CreateForeignTable& create) {
  names.rights().require_administrator("define a foreign table");
  const RelationName name = names.place_for(create.name, false);
  if (is_free(names, names.is_taken(name), name.name, create.if_not_exists)) {
    const catalog::ForeignTable table = with_header_names(names, name, create.table);
    names.change_catalog([&](Change& change) { change.add_table(name, table); });
  }
  return "CREATE FOREIGN TABLE";
}

std::string define(NameLookup& names, const sql::ImportSchema& import) {
  names.rights().require_administrator("define a foreign table");
  const catalog::Server& server = names.catalog().server(import.server);
  const std::string& schema = names.catalog().schema(import.local_schema);
  const std::vector<connectors::RemoteTable> tables =
      names.catalog().list_remote_tables(server, import.remote_schema, names.caller());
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
      if (listed[i] == import.only_listed &&
          is_free(names, names.temporary().find(name) != nullptr, name.name, false)) {
        change.add_table(name, {server.name, tables[i].options});
      }
    }
  });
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
    if (session.login.role_id) view.owner = session.login.user;
    uint64_t& shapes_epoch = session.view_shapes.epoch;
    const uint64_t epoch_read = names.catalog().epoch();
    bool is_only_change = false;
    names.change_catalog([&](Change& change) {
      is_only_change = change.epoch() == shapes_epoch && change.epoch() == epoch_read;
      const auto old = change.contents().relations.find(name);
      if (create.replace && old != change.contents().relations.end()) names.rights().require_owner(*old->second);
      change.add_view(name, view, create.replace);
    });
    if (is_only_change) shapes_epoch = names.catalog().epoch();
    return "CREATE VIEW";
  }
  is_free(names, !replaces_own && names.is_taken(name), name.name, false);
  if (replaces_own && reads_more(view, *own->view()) && reads(names.temporary(), view, name))
    throw Error(SqlState::kInvalidObjectDefinition, "view \"{}\" would read itself", name.name);
  view.base_directory = session.working_directory;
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
  const Login& login = names.session().login;
  return login.role_id && !is_temporary ? login.user : "";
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
