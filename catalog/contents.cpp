#include "catalog/snapshot.h"

namespace tenon::catalog {

const View* Relation::query() const {
  return table() != nullptr && table()->materialization ? &table()->materialization->query : view();
}

std::string_view Relation::kind() const {
  if (table() != nullptr) return table()->materialization ? "materialized view" : "table";
  if (sequence() != nullptr) return "sequence";
  return view() != nullptr ? "view" : "foreign table";
}

std::string_view Relation::owner() const {
  if (query() != nullptr) return query()->owner;
  if (table() != nullptr) return table()->owner;
  return sequence() != nullptr ? sequence()->owner : foreign()->owner;
}

void Relation::set_owner(const std::string& role) {
  auto* stored = std::get_if<Table>(&definition);
  if (stored != nullptr && stored->materialization) {
    stored->materialization->query.owner = role;
  } else {
    std::visit([&](auto& own) { own.owner = role; }, definition);
  }
}

std::vector<RelationName> Relation::reads() const {
  if (query() != nullptr) return query()->reads;
  if (sequence() != nullptr && !sequence()->column.empty()) return {sequence()->table};
  std::vector<RelationName> all;
  if (table() == nullptr) return all;
  for (const ForeignKey& key : table()->foreign_keys) all.push_back(key.table);
  for (const ColumnDefault& given : table()->defaults)
    std::ranges::copy(given.value.sequences, std::back_inserter(all));
  for (const Check& check : table()->checks) std::ranges::copy(check.condition.sequences, std::back_inserter(all));
  return all;
}

const Relation* Contents::find(const RelationName& name) const {
  const auto found = relations.find(name);
  return found != relations.end() ? found->second.get() : nullptr;
}

const Relation* Contents::find_indexed(std::string_view schema, const std::string& name) const {
  for (auto at = index_names.lower_bound({name, {}}); at != index_names.end() && at->first.first == name; ++at) {
    if (schema.empty() || at->first.second.schema == schema) return find(at->first.second);
  }
  return nullptr;
}

const std::string* Contents::comment_on(const Subject& subject) const {
  const auto found = comments.find(subject);
  return found != comments.end() ? &found->second.text : nullptr;
}

void Contents::put(Comment comment) {
  const Subject subject = comment.subject;
  comment.text.empty() ? comments.erase(subject) : comments.set(subject, std::move(comment));
}

bool Contents::has(const Subject& subject) const {
  const Relation* relation = find(subject.object);
  const Table* table = relation != nullptr ? relation->table() : nullptr;
  const auto is_in = [&](const auto& list) {
    return std::ranges::any_of(list, [&](const auto& each) { return each.name == subject.part; });
  };
  const auto secured = access.row_security.find(subject.object);
  switch (subject.kind) {
    case Subject::Kind::kRelation: return relation != nullptr;
    case Subject::Kind::kColumn: return table != nullptr ? is_in(table->columns) : relation != nullptr;
    case Subject::Kind::kConstraint:
      return table != nullptr && (is_in(table->indexes) || is_in(table->checks) || is_in(table->foreign_keys));
    case Subject::Kind::kIndex: return table != nullptr && is_in(table->indexes);
    case Subject::Kind::kPolicy:
      return secured != access.row_security.end() && secured->second.policies.contains(subject.part);
    case Subject::Kind::kSchema: return schemas.contains(subject.object.schema);
    case Subject::Kind::kType: return types.contains(subject.object);
    case Subject::Kind::kServer: return servers.contains(subject.part);
    case Subject::Kind::kRole: return access.roles.contains(subject.part);
    default: return true;
  }
}

void Contents::unlist(const Relation& relation) {
  index.remove(relation.name, relation.reads());
  if (relation.table() == nullptr) return;
  for (const Index& each : relation.table()->indexes) index_names.erase({each.name, relation.name});
}

void Contents::put(Relation relation) {
  const auto shared = std::make_shared<const Relation>(std::move(relation));
  const Table* table = shared->table();
  if (const Relation* old = find(shared->name)) {
    unlist(*old);
    if (old->table() != nullptr && (table == nullptr || table->id != old->table()->id)) states.erase(old->table()->id);
  }
  index.add(shared->name, shared->reads());
  relations.set(shared->name, shared);
  if (table == nullptr) return;
  for (const Index& each : table->indexes) index_names.set({each.name, shared->name}, {});
  if (!states.contains(table->id)) put(TableState::empty(table->id, shared->name.name));
}

void Contents::put(TableState state) {
  const storage::TableId id = state.id;
  states.set(id, std::make_shared<const TableState>(std::move(state)));
}

void Contents::erase(const RelationName& name) {
  const Relation* old = find(name);
  if (old == nullptr) return;
  unlist(*old);
  if (old->table() != nullptr) states.erase(old->table()->id);
  relations.erase(RelationName(name));
}

}  // namespace tenon::catalog
