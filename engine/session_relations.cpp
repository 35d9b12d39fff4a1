#include "engine/session_relations.h"

namespace tenon::engine {
namespace {

using IndexNames = std::set<std::pair<std::string, catalog::RelationName>>;

std::span<const catalog::RelationName> reads_of(const SessionRelation& relation) {
  return catalog::reads_of(relation.view ? &*relation.view : nullptr);
}

IndexNames index_names_of(const catalog::RelationName& name, const SessionRelation& relation) {
  IndexNames names;
  if (!relation.table) return names;
  for (const connectors::SessionIndex& index : relation.table->indexes()) names.emplace(index.name, name);
  return names;
}

}  // namespace

SessionRelations::Map::const_iterator SessionRelations::find_indexed(std::string_view schema,
                                                                     const std::string& index) const {
  for (auto at = index_names_.lower_bound({index, {}}); at != index_names_.end() && at->first == index; ++at) {
    if (schema.empty() || at->second.schema == schema) return find(at->second);
  }
  return end();
}

void SessionRelations::put(const catalog::RelationName& name, SessionRelation relation) {
  catalog::RelationIndex index = index_;
  if (const auto old = find(name); old != end()) index.remove(name, reads_of(old->second));
  index.add(name, reads_of(relation));
  IndexNames index_names = index_names_of(name, relation);
  by_name_[name] = std::move(relation);
  index_ = std::move(index);
  index_names_.merge(index_names);
}

void SessionRelations::erase(const std::set<catalog::RelationName>& names) {
  catalog::RelationIndex index = index_;
  IndexNames index_names;
  for (const catalog::RelationName& name : names) {
    index.remove(name, reads_of(at(name)));
    index_names.merge(index_names_of(name, at(name)));
  }
  index_ = std::move(index);
  for (const auto& entry : index_names) index_names_.erase(entry);
  for (const catalog::RelationName& name : names) by_name_.erase(name);
}

void SessionRelations::add_index(const catalog::RelationName& table, connectors::SessionIndex index) {
  IndexNames entry{{index.name, table}};
  at(table).table->add_index(std::move(index));
  index_names_.merge(entry);
}

void SessionRelations::drop_index(const catalog::RelationName& table, const std::string& index) {
  const std::pair entry(index, table);
  at(table).table->drop_index(index);
  index_names_.erase(entry);
}

}  // namespace tenon::engine
