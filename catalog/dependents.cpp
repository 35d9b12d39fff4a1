#include "catalog/dependents.h"

namespace tenon::catalog {
namespace {

Table without_uses_of(Table table, const std::set<RelationName>& gone) {
  const auto is_broken = [&](const StoredExpression& expression) {
    return std::ranges::any_of(expression.sequences, [&](const RelationName& name) { return gone.contains(name); });
  };
  std::erase_if(table.foreign_keys, [&](const ForeignKey& key) { return gone.contains(key.table); });
  std::erase_if(table.checks, [&](const Check& check) { return is_broken(check.condition); });
  for (ColumnDefault& given : table.defaults) {
    if (is_broken(given.value)) given = {};
  }
  return table;
}

}  // namespace

std::string describe(const Relation& relation) {
  return fmt::format("{} {}.{}", relation.kind(), relation.name.schema, relation.name.name);
}

Error still_needed(std::string_view dropped, std::string_view dependent) {
  return Error(SqlState::kDependentObjectsStillExist, "cannot drop {} because other objects depend on it", dropped)
      .detail("The {} depends on it.", dependent)
      .hint("Use DROP ... CASCADE to drop the dependent objects too.");
}

std::set<RelationName> drop_relations(Contents& contents, std::set<RelationName> names, Dependents dependents,
                                      std::string_view dropped) {
  std::set<RelationName> tables;
  for (std::vector<RelationName> pending(names.begin(), names.end()); !pending.empty();) {
    const std::vector<RelationName> readers = contents.index.readers_of(pending.back());
    pending.pop_back();
    for (const RelationName& name : readers) {
      if (names.contains(name)) continue;
      const Relation& reader = *contents.find(name);
      if (reader.sequence() == nullptr && dependents == Dependents::kRestrict)
        throw still_needed(dropped, describe(reader));
      if (reader.sequence() == nullptr && reader.query() == nullptr) {
        tables.insert(name);
      } else {
        pending.push_back(*names.insert(name).first);
      }
    }
  }
  for (const RelationName& name : names) {
    for (const auto& [table, policy] : policies_reading(contents.access, name)) {
      if (dependents == Dependents::kRestrict && !names.contains(table))
        throw still_needed(dropped, fmt::format("policy {} on {}", policy, describe(*contents.find(table))));
      erase_policy(contents, table, policy);
    }
  }
  for (const RelationName& name : tables) {
    contents.put({name, without_uses_of(*contents.find(name)->table(), names)});
    prune_attachments(contents, name);
  }
  for (const RelationName& name : names) {
    contents.erase(name);
    erase_attachments(contents, name);
  }
  return names;
}

}  // namespace tenon::catalog
