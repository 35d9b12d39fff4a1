// The tables of pg_catalog and information_schema, with PostgreSQL 15's columns.
#pragma once

#include "engine/pg_catalog/objects.h"
#include "engine/system_table.h"

namespace tenon::engine {

struct CatalogTable {
  // Whether its rows follow from the Listing alone, and so can be kept with it.
  enum class Age : uint8_t { kKept, kFresh };

  std::string_view name;
  Oid oid;  // PostgreSQL's own; 0 for one that pg_class does not list
  std::string_view heading;
  CellRows (*rows)(Objects&) = nullptr;  // null for a kind of object that Tenon does not have
  Age age = Age::kKept;
  // The rows for which tables' sources must be asked, given only the classes that the query can use. `rows` are then
  // kept.
  CellRows (*rows_of)(Objects&, std::span<const Oid>) = nullptr;

  [[nodiscard]] bool is_view() const { return oid >= 12'000; }
};

[[nodiscard]] std::span<const CatalogTable> catalog_tables(std::string_view schema);
// Null where there is none.
[[nodiscard]] const CatalogTable* find_catalog_table(const catalog::RelationName& name);

// What catalog_tables() is made of.
[[nodiscard]] std::span<const CatalogTable> empty_catalog_tables();
[[nodiscard]] std::span<const CatalogTable> information_schema_views();
// Those of the schema tenon that are like information_schema's.
[[nodiscard]] std::span<const CatalogTable> own_listing_views();

// The OIDs of the tables that pg_depend and pg_description name.
inline constexpr Oid kPgTypeOid = 1247;
inline constexpr Oid kPgClassOid = 1259;
inline constexpr Oid kPgAuthidOid = 1260;
inline constexpr Oid kPgDatabaseOid = 1262;
inline constexpr Oid kPgForeignServerOid = 1417;
inline constexpr Oid kPgWrapperOid = 2328;
inline constexpr Oid kPgExtensionOid = 3079;
inline constexpr Oid kPgAttrdefOid = 2604;
inline constexpr Oid kPgConstraintOid = 2606;
inline constexpr Oid kPgNamespaceOid = 2615;
inline constexpr Oid kPgRewriteOid = 2618;
inline constexpr Oid kPgPolicyOid = 3256;

}  // namespace tenon::engine
