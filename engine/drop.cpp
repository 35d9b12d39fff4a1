#include <utility>

#include "core/names.h"
#include "engine/definitions.h"

namespace tenon::engine {
namespace {

using catalog::Change;
using catalog::Dependents;
using catalog::RelationName;
using Kind = sql::Drop::Kind;

// In the order of Kind.
constexpr std::array<std::string_view, 8> kKindNames{"TABLE",  "FOREIGN TABLE", "VIEW", "INDEX",
                                                     "SCHEMA", "SERVER",        "TYPE", "COLLATION"};

std::string_view name_of(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

void note_missing(NameLookup& names, const sql::Drop& request, const sql::QualifiedName& name) {
  names.session().notices.push_back(
      fmt::format("{} \"{}\" does not exist, skipping", ascii_lower(name_of(request.kind)), name.to_string()));
}

Error still_needed(const RelationName& dependent) {
  return Error(SqlState::kDependentObjectsStillExist, "cannot drop it because \"{}\" depends on it", dependent.name)
      .hint("Use DROP … CASCADE to drop the dependent objects too.");
}

// Adds to `dropped` the session's views that read one of them or of `stored`, directly or not.
void add_readers(const SessionState& session, std::vector<RelationName> stored, std::set<RelationName>& dropped,
                 Dependents dependents) {
  std::vector<RelationName> pending = std::move(stored);
  for (pending.insert(pending.end(), dropped.begin(), dropped.end()); !pending.empty();) {
    const std::vector<RelationName> readers = session.relations.index().readers_of(pending.back());
    pending.pop_back();
    for (const RelationName& reader : readers) {
      if (!dropped.insert(reader).second) continue;
      if (dependents == Dependents::kRestrict) throw still_needed(reader);
      pending.push_back(reader);
    }
  }
}

// The session's relations in schemas that are gone.
std::set<RelationName> without_schema(const SessionState& session, const catalog::Contents& remaining,
                                      Dependents dependents) {
  std::set<RelationName> names;
  for (const auto& [name, relation] : session.relations) {
    if (name.schema == kTempSchema || remaining.schemas.contains(name.schema)) continue;
    if (dependents == Dependents::kRestrict) throw still_needed(name);
    names.insert(name);
  }
  return names;
}

void drop_indexes(NameLookup& names, const sql::Drop& request) {
  SessionRelations& relations = names.session().relations;
  std::vector<std::pair<RelationName, std::string>> found;
  for (const sql::QualifiedName& name : request.names) {
    const auto table = relations.find_indexed(name.schema, name.name);
    if (table == relations.end()) {
      if (!request.if_exists) throw Error(SqlState::kUndefinedObject, "index \"{}\" does not exist", name.to_string());
      note_missing(names, request, name);
      continue;
    }
    for (const connectors::SessionIndex& index : table->second.table->indexes()) {
      if (index.name != name.name || !index.is_constraint) continue;
      throw Error(SqlState::kDependentObjectsStillExist, "cannot drop index {}: a constraint of table {} needs it",
                  index.name, table->first.name);
    }
    found.emplace_back(table->first, name.name);
  }
  for (const auto& [table, index] : found) relations.drop_index(table, index);
}

void sort_relations(NameLookup& names, const sql::Drop& request, std::set<RelationName>& own,
                    std::vector<RelationName>& stored) {
  const std::vector<std::string>& path = names.session().settings.search_path;
  for (const sql::QualifiedName& name : request.names) {
    if (request.if_exists && !names.try_locate(name, path)) {
      note_missing(names, request, name);
      continue;
    }
    const Located found = names.locate(name, path);
    const Kind kind =
        found.view() != nullptr ? Kind::kView : (found.own != nullptr ? Kind::kTable : Kind::kForeignTable);
    if (kind != request.kind) {
      throw Error(SqlState::kWrongObjectType, "\"{}\" is not a {}", found.name.name, ascii_lower(name_of(request.kind)))
          .hint("Use DROP {}.", name_of(kind));
    }
    if (found.own != nullptr) {
      own.insert(found.name);
    } else {
      names.rights().require_owner(*found.stored);
      stored.push_back(found.name);
    }
  }
}

void drop_containers(NameLookup& names, const sql::Drop& request, Change& change) {
  const bool schemas = request.kind == Kind::kSchema;
  for (const sql::QualifiedName& name : request.names) {
    if (request.if_exists &&
        (schemas ? change.find_schema(name.name) == nullptr : change.find_server(name.name) == nullptr)) {
      note_missing(names, request, name);
    } else if (schemas) {
      change.drop_schema(name.name, request.dependents);
    } else {
      change.drop_server(name.name, request.dependents);
    }
  }
}

}  // namespace

void discard_temporary_relations(NameLookup& names) {
  SessionState& session = names.session();
  // A few at a time, since the session may have no memory left.
  constexpr size_t kDroppedAtOnce = 100;
  while (true) {
    std::set<RelationName> dropped;
    for (const auto& entry : session.relations) {
      if (entry.first.schema == kTempSchema && dropped.insert(entry.first).second && dropped.size() == kDroppedAtOnce)
        break;
    }
    if (dropped.empty()) return;
    add_readers(session, {}, dropped, Dependents::kCascade);
    session.relations.erase(dropped);
  }
}

std::string drop(NameLookup& names, const sql::Drop& request) {
  SessionState& session = names.session();
  const bool containers = request.kind == Kind::kSchema || request.kind == Kind::kServer;
  std::set<RelationName> own;
  std::vector<RelationName> stored;
  if (containers) names.rights().require_administrator("drop a schema or a server");
  if (request.kind == Kind::kIndex) {
    drop_indexes(names, request);
  } else if (request.kind == Kind::kType || request.kind == Kind::kCollation) {
    drop_types(names, request);
  } else if (!containers) {
    sort_relations(names, request, own, stored);
  }
  if (containers || !stored.empty()) {
    names.change_catalog([&](Change& change) {
      const auto before = change.contents().relations;
      containers ? drop_containers(names, request, change) : change.drop_relations(stored, request.dependents);
      if (containers) own = without_schema(session, change.contents(), request.dependents);
      std::vector<RelationName> gone;
      before.for_each_differing(change.contents().relations, [&](const auto& relation) {
        if (!session.relations.contains(relation->name)) gone.push_back(relation->name);
      });
      add_readers(session, std::move(gone), own, request.dependents);
    });
  } else {
    add_readers(session, {}, own, request.dependents);
  }
  session.relations.erase(own);
  return fmt::format("DROP {}", name_of(request.kind));
}

}  // namespace tenon::engine
