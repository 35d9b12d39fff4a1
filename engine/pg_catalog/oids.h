// An OID is a hash of its object's name, so it is the same in every session and process, and nothing has to store it.
#pragma once

#include <map>

#include "catalog/snapshot.h"
#include "types/object_names/object_name.h"

namespace tenon::engine {

// PostgreSQL's own.
inline constexpr Oid kPgCatalogOid = 11;
inline constexpr Oid kInformationSchemaOid = 13'207;
inline constexpr Oid kPublicSchemaOid = 2200;
inline constexpr Oid kCatalogOwnerOid = 6171;
inline constexpr Oid kDatabaseOid = 5;
inline constexpr Oid kHeapOid = 2;
inline constexpr Oid kBtreeOid = 403;
inline constexpr Oid kDefaultCollationOid = 100;

// Names and their OIDs, both ways.
class OidTable {
 public:
  // Tables of different `lane` give different OIDs.
  explicit OidTable(Oid lane = 0) : lane_(lane) {}

  Oid add(const std::string& name, Oid fixed = 0);
  // 0 where there is none.
  [[nodiscard]] Oid oid_of(const std::string& name) const;
  // Null where there is none.
  [[nodiscard]] const std::string* name_of(Oid oid) const;
  [[nodiscard]] const std::map<std::string, Oid>& entries() const { return oids_; }

 private:
  Oid lane_;
  std::map<std::string, Oid> oids_;
  std::map<Oid, std::string> names_;
};

[[nodiscard]] inline std::string oid_key(const catalog::RelationName& name) { return name.schema + '\0' + name.name; }

// Of a table's constraint or policy, unless another's has the same hash.
[[nodiscard]] inline Oid part_oid(const catalog::RelationName& table, const std::string& part) {
  return OidTable().add(oid_key(table) + '\0' + part);
}

// The OIDs of a catalog's relations, whoever may see them. It keeps only those whose hash another has taken.
class KnownOids {
 public:
  void catch_up(const catalog::Snapshot& catalog);
  [[nodiscard]] Oid of(const catalog::RelationName& name) const;

 private:
  std::optional<std::pair<uint64_t, size_t>> seen_;  // the epoch, and the number of relations
  std::map<catalog::RelationName, Oid> displaced_;
};

}  // namespace tenon::engine
