#include "catalog/change.h"

#include <algorithm>

#include "catalog/user_mappings.h"
#include "connectors/remote/sql_wrapper.h"
#include "connectors/rest/wrapper.h"
#include "core/names.h"
#include "io/file_system.h"

namespace tenon::catalog {
namespace {

namespace fs = std::filesystem;

void check_distinct(const std::vector<std::string>& column_names) {
  std::set<std::string_view> seen;
  for (const std::string& name : column_names) {
    if (!seen.insert(name).second)
      throw Error(SqlState::kDuplicateColumn, "column \"{}\" specified more than once", name);
  }
}

void check_table(const Server& source, const ForeignTable& table) {
  connectors::find_wrapper(source.wrapper).check_table_options(table.options);
  std::vector<std::string> column_names;
  for (const Column& column : table.columns) column_names.push_back(column.name);
  check_distinct(column_names);
}

// Whether the path of a table of that server starts from the working directory.
bool has_own_path(const Server& source) {
  return !source.options.contains(connectors::kPathOption) && source.wrapper != connectors::rest::kWrapperName;
}

Error built_in(std::string_view kind, std::string_view name) {
  return {SqlState::kDependentObjectsStillExist, "cannot drop {} {} because it always exists", kind, name};
}

}  // namespace

connectors::Options OptionEdit::applied_to(connectors::Options options) const {
  for (const std::string& option : removed) {
    if (options.erase(option) == 0)
      throw Error(SqlState::kUndefinedObject, "option \"{}\" not found", option).hint("Use ADD for a new one.");
  }
  for (const auto& option : added) {
    if (options.insert(option).second) continue;
    throw Error(SqlState::kDuplicateObject, "option \"{}\" provided more than once", option.first)
        .hint("Use SET to change it.");
  }
  return options;
}

Change::Change(const Snapshot& newest, const fs::path& working_directory)
    : Snapshot(newest), working_directory_(weakly_canonical(absolute(working_directory / "."))) {}

void Change::anchor_path(connectors::Options& options) const {
  const auto option = options.find(connectors::kPathOption);
  if (option == options.end() || fs::path(option->second).is_absolute() || is_url(option->second)) return;
  // Links among the folders are resolved, so that ".." means what it says. A link to the file itself stays one.
  const fs::path full = working_directory_ / option->second;
  const fs::path resolved = (weakly_canonical(full.parent_path()) / full.filename()).lexically_normal();
  option->second = directory_.empty() ? resolved : resolved.lexically_relative(directory_);
}

void Change::add_schema(const std::string& name, const std::string& owner) {
  if (!contents_.schemas.insert(name).second)
    throw Error(SqlState::kDuplicateSchema, "schema \"{}\" already exists", name);
  if (!owner.empty()) contents_.access.schema_owners[name] = contents_.access.role(owner).name;
  grant_defaults(contents_, {name, ""});
}

void Change::add_server(Server server) {
  if (contents_.servers.contains(server.name)) {
    throw Error(SqlState::kDuplicateObject, "server \"{}\" already exists", server.name);
  }
  connectors::find_wrapper(server.wrapper).check_server_options(server.options);
  server.wrapper = ascii_lower(server.wrapper);
  anchor_path(server.options);
  contents_.servers[server.name] = server;
}

void Change::change_server(std::string_view name, const OptionEdit& edit) {
  Server changed = server(name);
  if (changed.name == kFilesServer) throw not_supported("a change to the server files");
  const bool had_path = changed.options.contains(connectors::kPathOption);
  OptionEdit anchored = edit;
  anchor_path(anchored.added);
  changed.options = anchored.applied_to(changed.options);
  connectors::find_wrapper(changed.wrapper).check_server_options(changed.options);
  // The paths of its tables start from the server's, or else from the catalog.
  if (had_path != changed.options.contains(connectors::kPathOption))
    throw not_supported("ADD or DROP of a server's path");
  contents_.servers[changed.name] = changed;
}

void Change::rename_server(std::string_view name, const std::string& new_name) {
  Server renamed = server(name);
  const std::string old = std::exchange(renamed.name, new_name);
  if (old == kFilesServer) throw not_supported("a change to the server files");
  if (!contents_.servers.emplace(new_name, renamed).second)
    throw Error(SqlState::kDuplicateObject, "server \"{}\" already exists", new_name);
  contents_.servers.erase(old);
  for (auto& [other_name, other] : contents_.servers) {
    const auto cluster = other.options.find(connectors::remote::kTrinoServerOption);
    if (cluster != other.options.end() && cluster->second == old) cluster->second = new_name;
  }
  const auto relations = contents_.relations;
  for (const auto& [table_name, relation] : relations) {
    if (relation->foreign() == nullptr || relation->foreign()->server != old) continue;
    ForeignTable table = *relation->foreign();
    table.server = new_name;
    contents_.put({table_name, std::move(table)});
  }
  auto& mappings = contents_.access.user_mappings;
  for (const auto& [key, options] : std::exchange(mappings, {}))
    mappings[{key.first == old ? new_name : key.first, key.second}] = options;
  rename_attached_part(contents_, {{}, Subject::Kind::kServer, old}, new_name);
}

void Change::add_relation(Relation relation) {
  if (contents_.relations.contains(relation.name))
    throw Error(SqlState::kDuplicateTable, "relation \"{}\" already exists", relation.name.name);
  contents_.put(std::move(relation));
}

void Change::amend(const Relation& known, Relation amended) {
  if (holds(known)) contents_.put(std::move(amended));
}

void Change::settle_epoch(const Snapshot& before) {
  bool has_changed = contents_.servers != before.contents().servers || contents_.access != before.contents().access ||
                     contents_.types != before.contents().types;
  before.contents().relations.for_each_differing(contents_.relations, [&](const auto& /*old*/) { has_changed = true; });
  if (has_changed) epoch_ = new_epoch();
}

void Change::add_table(const RelationName& name, ForeignTable table) {
  const Server& source = server(table.server);
  check_table(source, table);
  table.server = source.name;
  if (has_own_path(source)) anchor_path(table.options);
  const RelationName spelled{schema(name.schema), name.name};
  add_relation({spelled, std::move(table)});
  grant_defaults(contents_, spelled);
}

void Change::change_table(const RelationName& name, ForeignTable table, const OptionEdit& edit) {
  const Server& source = server(table.server);
  OptionEdit anchored = edit;
  if (has_own_path(source)) anchor_path(anchored.added);
  table.options = anchored.applied_to(table.options);
  check_table(source, table);
  contents_.put({name, std::move(table)});
}

void Change::add_view(const RelationName& name, View view, bool replace) {
  const RelationName spelled{schema(name.schema), name.name};
  check_distinct(view.column_names);
  // The view was bound on an earlier Snapshot.
  for (const RelationName& read : view.reads) {
    if (contents_.schemas.contains(read.schema) && !contents_.relations.contains(read)) {
      throw Error(SqlState::kUndefinedTable, "relation \"{}.{}\" does not exist", read.schema, read.name);
    }
  }
  const bool is_new = !contents_.relations.contains(spelled);
  if (const auto old = contents_.relations.find(spelled); replace && old != contents_.relations.end()) {
    if (old->second->view() == nullptr) throw Error(SqlState::kWrongObjectType, "\"{}\" is not a view", name.name);
    const std::set<RelationName> readers =
        reads_more(view, *old->second->view()) ? readers_of(spelled) : std::set<RelationName>();
    if (std::any_of(view.reads.begin(), view.reads.end(),
                    [&](const RelationName& read) { return read == spelled || readers.contains(read); })) {
      throw Error(SqlState::kInvalidObjectDefinition, "view \"{}\" would read itself", name.name);
    }
    view.owner = old->second->view()->owner;
    contents_.erase(spelled);
  }
  if (!view.owner.empty()) static_cast<void>(contents_.access.role(view.owner));
  view.base_directory = directory_of(view, working_directory_);
  add_relation({spelled, std::move(view)});
  if (is_new) grant_defaults(contents_, spelled);
}

std::set<RelationName> Change::readers_of(const RelationName& name) const {
  std::set<RelationName> readers;
  for (std::vector<RelationName> pending{name}; !pending.empty();) {
    const std::vector<RelationName> direct = contents_.index.readers_of(pending.back());
    pending.pop_back();
    for (const RelationName& reader : direct) {
      if (contents_.find(reader)->query() != nullptr && readers.insert(reader).second) pending.push_back(reader);
    }
  }
  return readers;
}

void Change::drop_members(std::string_view owner, std::set<RelationName> names, Dependents dependents) {
  if (names.empty()) return;
  if (dependents == Dependents::kRestrict) throw still_needed(owner, describe(*contents_.find(*names.begin())));
  drop_relations(contents_, std::move(names), dependents, owner);
}

void Change::drop_schema(std::string_view name, Dependents dependents) {
  const std::string spelled = schema(name);
  if (spelled == kPublicSchema) throw built_in("schema", spelled);
  std::set<RelationName> members;
  for (const auto& entry : contents_.relations) {
    if (entry.first.schema == spelled) members.insert(entry.first);
  }
  drop_members("schema " + spelled, std::move(members), dependents);
  std::set<RelationName> types;
  for (const auto& [type_name, type] : contents_.types) {
    if (type_name.schema != spelled) continue;
    if (dependents == Dependents::kRestrict) {
      throw Error(SqlState::kDependentObjectsStillExist, "cannot drop schema {} because type {} depends on it", spelled,
                  type_name.name)
          .hint("Use DROP ... CASCADE to drop the dependent objects too.");
    }
    types.insert(type_name);
  }
  drop_types(types, dependents);
  contents_.schemas.erase(spelled);
  erase_attachments(contents_, {spelled, ""});
}

void Change::drop_server(std::string_view name, Dependents dependents) {
  const std::string spelled = server(name).name;
  if (spelled == kFilesServer) throw built_in("server", spelled);
  std::set<RelationName> tables;
  for (const auto& [table_name, relation] : contents_.relations) {
    if (relation->foreign() != nullptr && relation->foreign()->server == spelled) tables.insert(table_name);
  }
  drop_members("server " + spelled, std::move(tables), dependents);
  if (dependents == Dependents::kRestrict && has_mappings(contents_.access, spelled))
    throw still_needed("server " + spelled, "user mapping of a role");
  std::erase_if(contents_.access.user_mappings, [&](const auto& entry) { return entry.first.first == spelled; });
  contents_.comments.erase({{}, Subject::Kind::kServer, spelled});
  contents_.servers.erase(spelled);
}

void Change::set_rule(Rule rule) {
  rule.base_directory = rule.base_directory.empty() ? working_directory_ : weakly_canonical(rule.base_directory / ".");
  Rule& stored = contents_.rules[{rule.scorecard, rule.name}];
  stored = std::move(rule);
}

void Change::drop_rule(const Rule& rule) { contents_.rules.erase({rule.scorecard, rule.name}); }

}  // namespace tenon::catalog
