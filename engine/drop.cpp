#include "core/names.h"
#include "engine/cascade.h"
#include "engine/definitions.h"
#include "engine/write/steps.h"

namespace tenon::engine {
namespace {

using catalog::Change;
using catalog::Dependents;
using catalog::RelationName;
using Kind = sql::Drop::Kind;

// In the order of Kind.
constexpr std::array<std::string_view, 10> kKindNames{"TABLE",    "FOREIGN TABLE", "VIEW",   "MATERIALIZED VIEW",
                                                      "SEQUENCE", "INDEX",         "SCHEMA", "SERVER",
                                                      "TYPE",     "COLLATION"};

std::string_view name_of(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

void note_missing(NameLookup& names, const sql::Drop& request, const sql::QualifiedName& name) {
  names.session().notices.push_back(
      fmt::format("{} \"{}\" does not exist, skipping", ascii_lower(name_of(request.kind)), name.to_string()));
}

// Drops `own` from the session, with what there depends on them, or on what has gone from the catalog since `before`.
void drop_from_session(NameLookup& names, const catalog::Contents& before, std::set<RelationName> own,
                       Dependents dependents, const std::string& dropped) {
  const catalog::Contents& temporary = names.temporary();
  const catalog::Contents& after = names.catalog().contents();
  before.relations.for_each_differing(after.relations, [&](const auto& relation) {
    const bool is_gone = after.find(relation->name) == nullptr && temporary.find(relation->name) == nullptr;
    if (is_gone && !temporary.index.readers_of(relation->name).empty()) own.insert(relation->name);
  });
  for (auto at = temporary.relations.begin(); before.schemas != after.schemas && at != temporary.relations.end();
       ++at) {
    if (at->first.schema == kTempSchema || after.schemas.contains(at->first.schema)) continue;
    if (dependents == Dependents::kRestrict) throw catalog::still_needed(dropped, describe(*at->second));
    own.insert(at->first);
  }
  if (!own.empty())
    names.change(true,
                 [&](catalog::Contents& contents) { catalog::drop_relations(contents, own, dependents, dropped); });
}

void drop_indexes(NameLookup& names, const sql::Drop& request) {
  for (const sql::QualifiedName& name : request.names) {
    const std::optional<Located> table = locate_indexed(names, name, request.if_exists);
    if (!table) continue;
    define(names, sql::AlterTable{{table->name.schema, table->name.name},
                                  {sql::DropConstraint{name.name, false, request.dependents, true}},
                                  "CREATE INDEX"});
  }
}

void drop_named_relations(NameLookup& names, const sql::Drop& request) {
  const std::vector<std::string>& path = names.session().settings.search_path;
  std::vector<Located> relations;
  std::vector<Located> on_servers;
  for (const sql::QualifiedName& name : request.names) {
    if (request.if_exists && !names.try_locate(name, path)) {
      note_missing(names, request, name);
      continue;
    }
    const Located found = names.locate(name, path);
    const catalog::ForeignTable* foreign = found.relation->foreign();
    const bool is_on_server = request.kind == Kind::kTable && foreign != nullptr && foreign->is_made_here;
    if (!is_on_server && !equal_ignoring_case(found.relation->kind(), name_of(request.kind))) {
      const auto* kind = std::ranges::find_if(
          kKindNames, [&](std::string_view each) { return equal_ignoring_case(each, found.relation->kind()); });
      throw Error(SqlState::kWrongObjectType, "\"{}\" is not a {}", found.name.name, ascii_lower(name_of(request.kind)))
          .hint("Use DROP {}.", *kind);
    }
    // The owner of a schema may drop all that is in it, but not what lies on a server.
    if (!found.is_temporary && (is_on_server || !names.rights().owns_schema(found.name.schema)))
      names.rights().require_owner(*found.relation);
    if (is_on_server)
      names.session().transaction.write_to_server(server_of(names, *on_servers.emplace_back(found).relation));
    relations.push_back(found);
  }
  const bool are_all_on_servers =
      std::ranges::count(relations, false, &Located::is_temporary) == std::ssize(on_servers);
  if (!on_servers.empty() && !are_all_on_servers) names.session().transaction.write_to_store();
  const Cascade cascade(names);
  drop_relations(names, relations, request.dependents, !on_servers.empty());
  cascade.report(relations);
  Writing writing{names};
  for (const Located& table : on_servers) ask_server(writing, *table.relation, {connectors::WriteKind::kDrop});
}

void drop_containers(NameLookup& names, const sql::Drop& request) {
  const bool schemas = request.kind == Kind::kSchema;
  if (!schemas) names.rights().require_administrator("drop a server");
  const Cascade cascade(names);
  const catalog::Contents& before = names.catalog().contents();
  names.change_catalog([&](Change& change) {
    for (const sql::QualifiedName& name : request.names) {
      if (request.if_exists &&
          (schemas ? change.find_schema(name.name) == nullptr : change.find_server(name.name) == nullptr)) {
        note_missing(names, request, name);
      } else if (schemas) {
        change.drop_schema(owned_schema(names, name.name), request.dependents);
      } else {
        change.drop_server(name.name, request.dependents);
      }
    }
  });
  drop_from_session(names, before, {}, request.dependents,
                    fmt::format("{} {}", schemas ? "schema" : "server", request.names[0].name));
  cascade.report();
}

}  // namespace

void drop_relations(NameLookup& names, const std::vector<Located>& relations, Dependents dependents,
                    bool goes_with_server) {
  if (relations.empty()) return;
  std::set<RelationName> own;
  std::set<RelationName> stored;
  for (const Located& relation : relations) (relation.is_temporary ? own : stored).insert(relation.name);
  const std::string dropped =
      relations.size() == 1 ? fmt::format("{} {}", relations[0].relation->kind(), relations[0].name.name) : "them";
  const catalog::Contents& before = names.catalog().contents();
  if (!stored.empty())
    names.change_catalog([&](Change& change) { catalog::drop_relations(change.edit(), stored, dependents, dropped); },
                         goes_with_server);
  drop_from_session(names, before, std::move(own), dependents, dropped);
}

std::string drop(NameLookup& names, const sql::Drop& request) {
  switch (request.kind) {
    case Kind::kIndex: drop_indexes(names, request); break;
    case Kind::kType:
    case Kind::kCollation: drop_types(names, request); break;
    case Kind::kSchema:
    case Kind::kServer: drop_containers(names, request); break;
    default: drop_named_relations(names, request);
  }
  return fmt::format("DROP {}", name_of(request.kind));
}

}  // namespace tenon::engine
