#include "engine/pg_catalog/oids.h"

#include <unordered_set>

namespace tenon::engine {
namespace {

// The first OID from the name's own on that `is_taken` does not refuse.
template <typename IsTaken>
Oid free_oid(std::string_view name, Oid lane, IsTaken is_taken) {
  // Clients take an OID below this for one of PostgreSQL's own, and some keep an OID in a signed integer.
  constexpr Oid kFirstUserOid = 16'384;
  constexpr Oid kOidsInLane = (INT32_MAX - kFirstUserOid) / 2;
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char byte : name) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  for (;; ++hash) {
    const Oid oid = kFirstUserOid + static_cast<Oid>(hash % kOidsInLane) * 2 + lane;
    if (!is_taken(oid)) return oid;
  }
}

Oid own_oid(const catalog::RelationName& name) {
  return free_oid(oid_key(name), 0, [](Oid /*oid*/) { return false; });
}

}  // namespace

Oid OidTable::add(const std::string& name, Oid fixed) {
  if (const Oid known = oid_of(name)) return known;
  const Oid oid = fixed != 0 ? fixed : free_oid(name, lane_, [&](Oid tried) { return names_.contains(tried); });
  names_[oid] = name;
  return oids_[name] = oid;
}

Oid OidTable::oid_of(const std::string& name) const {
  const auto found = oids_.find(name);
  return found != oids_.end() ? found->second : 0;
}

const std::string* OidTable::name_of(Oid oid) const {
  const auto found = names_.find(oid);
  return found != names_.end() ? &found->second : nullptr;
}

void KnownOids::catch_up(const catalog::Snapshot& catalog) {
  const auto now = std::pair(catalog.epoch(), catalog.contents().relations.size());
  if (seen_ == now) return;
  seen_.reset();
  displaced_.clear();
  std::unordered_set<Oid> taken(now.second);
  for (const auto& [name, relation] : catalog.contents().relations) {
    if (taken.insert(own_oid(name)).second) continue;
    displaced_[name] = free_oid(oid_key(name), 0, [&](Oid tried) { return !taken.insert(tried).second; });
  }
  seen_ = now;
}

Oid KnownOids::of(const catalog::RelationName& name) const {
  const auto found = displaced_.find(name);
  return found != displaced_.end() ? found->second : own_oid(name);
}

}  // namespace tenon::engine
