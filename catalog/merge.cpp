// Brings a transaction's changes onto a newer catalog.
#include "catalog/change.h"

namespace tenon::catalog {
namespace {

Error clash(std::string_view what) {
  return Error(SqlState::kSerializationFailure, "could not serialize access due to a concurrent change of {}", what)
      .hint("Run the transaction again.");
}

template <typename Map>
const typename Map::mapped_type* value_at(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? &found->second : nullptr;
}

template <typename T>
bool are_same(const T* a, const T* b) {
  return a == b || (a != nullptr && b != nullptr && *a == *b);
}

template <typename Map>
void merge_map(const Map& base, const Map& own, Map& newest, std::string_view what) {
  for (const Map* side : {&base, &own}) {
    for (const auto& [key, value] : *side) {
      if ((side == &own && base.contains(key)) || are_same(value_at(base, key), value_at(own, key))) continue;
      if (!are_same(value_at(base, key), value_at(newest, key))) throw clash(what);
      own.contains(key) ? void(newest.insert_or_assign(key, own.at(key))) : void(newest.erase(key));
    }
  }
}

template <typename Set>
void merge_set(const Set& base, const Set& own, Set& newest) {
  for (const auto& item : base) {
    if (!own.contains(item)) newest.erase(item);
  }
  std::ranges::set_difference(own, base, std::inserter(newest, newest.end()));
}

// Each side may have added something that needs what the other has dropped.
void check_references(const Contents& contents, const std::set<RelationName>& changed, bool checks_all) {
  const auto check = [&](const Relation& relation) {
    const bool is_whole = contents.schemas.contains(relation.name.schema) &&
                          (relation.foreign() == nullptr || contents.servers.contains(relation.foreign()->server)) &&
                          (relation.owner().empty() || contents.access.roles.contains(relation.owner())) &&
                          std::ranges::all_of(relation.reads(), [&](const RelationName& read) {
                            return contents.relations.contains(read);
                          });
    if (!is_whole) throw clash("what the " + describe(relation) + " needs");
  };
  for (const RelationName& name : changed) {
    if (const Relation* relation = contents.find(name)) {
      check(*relation);
    } else if (!contents.index.readers_of(name).empty()) {
      throw clash(fmt::format("what reads \"{}\"", name.name));
    }
  }
  if (!checks_all) return;
  for (const auto& [name, relation] : contents.relations) check(*relation);
}

void check_access_references(const Contents& contents) {
  const Access& access = contents.access;
  const auto exists = [&](const std::string& role) { return role == kEveryone || access.roles.contains(role); };
  const auto is_there = [&](const RelationName& name) { return contents.relations.contains(name); };
  for (const auto& [table, security] : access.row_security) {
    for (const auto& [name, policy] : security.policies) {
      if (!is_there(table) || !std::ranges::all_of(policy.roles, exists) ||
          !std::ranges::all_of(policy.visible.reads, is_there) || !std::ranges::all_of(policy.check.reads, is_there))
        throw clash(fmt::format("what the policy \"{}\" needs", name));
    }
  }
  for (const auto& [key, options] : access.user_mappings) {
    if (!contents.servers.contains(key.first) || !exists(key.second)) throw clash("what a user mapping needs");
  }
}

// Two views that each have come to read the other.
void check_no_circle(const Contents& contents, const RelationName& name) {
  std::set<RelationName> seen;
  for (std::vector<RelationName> pending{name}; !pending.empty();) {
    const Relation* relation = contents.find(pending.back());
    pending.pop_back();
    if (relation == nullptr || relation->query() == nullptr) continue;
    for (const RelationName& read : relation->query()->reads) {
      if (read == name) throw clash(fmt::format("what \"{}\" reads", name.name));
      if (seen.insert(read).second) pending.push_back(read);
    }
  }
}

}  // namespace

void Change::merge(const Contents& base, const Contents& own) {
  const auto newest_states = contents_.states;
  merge_set(base.schemas, own.schemas, contents_.schemas);
  merge_map(base.servers, own.servers, contents_.servers, "a server");
  merge_map(base.types, own.types, contents_.types, "a type");
  merge_map(base.rules, own.rules, contents_.rules, "a rule");
  merge_map(base.access.roles, own.access.roles, contents_.access.roles, "a role");
  const bool has_granted = base.access.grants != own.access.grants;
  const bool have_others_granted = base.access.grants != contents_.access.grants;
  const std::set<Grant> newest_grants = have_others_granted ? contents_.access.grants : std::set<Grant>();
  merge_set(base.access.grants, own.access.grants, contents_.access.grants);
  merge_set(base.access.given_up, own.access.given_up, contents_.access.given_up);
  merge_set(base.access.default_grants, own.access.default_grants, contents_.access.default_grants);
  merge_map(base.access.schema_owners, own.access.schema_owners, contents_.access.schema_owners, "a schema");
  merge_map(base.access.row_security, own.access.row_security, contents_.access.row_security, "a table's policies");
  merge_map(base.access.user_mappings, own.access.user_mappings, contents_.access.user_mappings, "a user mapping");
  std::set<RelationName> commented;
  base.comments.for_each_differing(own.comments, [&](const Comment& old) { contents_.comments.erase(old.subject); });
  own.comments.for_each_differing(base.comments, [&](const Comment& comment) {
    contents_.put(comment);
    commented.insert(comment.subject.object);
  });
  // The other side may have moved a grant to a new name, where revoking it would miss it.
  for (auto grant = base.access.grants.begin(); has_granted && have_others_granted && grant != base.access.grants.end();
       ++grant) {
    if (!own.access.grants.contains(*grant) && !newest_grants.contains(*grant)) throw clash("a grant");
  }

  std::set<RelationName> changed;
  const auto note = [&](const auto& relation) { changed.insert(relation->name); };
  base.relations.for_each_differing(own.relations, note);
  own.relations.for_each_differing(base.relations, note);
  // Policies are written for a table as it is, and must not come to lie under a name that another has taken.
  for (const auto& [name, security] : contents_.access.row_security) {
    const auto* before = value_at(base.access.row_security, name);
    const bool is_own = !are_same(before, value_at(own.access.row_security, name));
    if (!are_same(before, &security) &&
        (is_own ? !are_same(base.find(name), contents_.find(name)) : changed.contains(name)))
      throw clash(fmt::format("\"{}\"", name.name));
  }
  // The same holds for a grant.
  for (auto grant = own.access.grants.begin(); has_granted && grant != own.access.grants.end(); ++grant) {
    const Relation* now = contents_.find(grant->object);
    if (now != nullptr && !base.access.grants.contains(*grant) && !are_same(base.find(grant->object), now))
      throw clash(fmt::format("\"{}\"", grant->object.name));
  }
  for (const RelationName& name : changed) {
    if (!are_same(base.find(name), contents_.find(name))) throw clash(fmt::format("\"{}\"", name.name));
    if (have_others_granted && grants_on(base.access.grants, name) != grants_on(newest_grants, name))
      throw clash(fmt::format("the grants on \"{}\"", name.name));
    contents_.erase(name);
  }
  for (const RelationName& name : changed) {
    const Relation* relation = own.find(name);
    if (relation == nullptr) continue;
    contents_.put(*relation);
    if (const Table* table = relation->table(); table != nullptr && newest_states.contains(table->id))
      contents_.states.set(table->id, newest_states.at(table->id));
  }
  own.states.for_each_differing(base.states, [&](const std::shared_ptr<const TableState>& state) {
    if (!contents_.states.contains(state->id)) throw clash("a table");
    if (!base.states.contains(state->id)) return contents_.states.set(state->id, state);
    const TableState& before = *base.states.at(state->id);
    const TableState& newest = *contents_.states.at(state->id);
    if (before.version == newest.version) return contents_.states.set(state->id, state);
    contents_.put({state->id, 0, storage::rebased(before.rows, state->rows, newest.rows),
                   state->refresh != before.refresh ? state->refresh : newest.refresh, newest.shelf, state->columns});
  });

  check_references(contents_, changed,
                   base.schemas != own.schemas || base.servers != own.servers || base.access.roles != own.access.roles);
  for (const RelationName& name : changed) {
    if (base.relations.contains(name)) check_no_circle(contents_, name);
  }
  commented.insert(changed.begin(), changed.end());
  for (const RelationName& object : commented) prune_attachments(contents_, object);
  if (changed.empty() && base.access == own.access && base.schemas == own.schemas && base.servers == own.servers)
    return;
  check_access_references(contents_);
  prune_access(contents_);
}

}  // namespace tenon::catalog
