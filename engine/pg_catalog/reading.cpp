// Gives a statement the rows of a system table.
#include "engine/pg_catalog/functions.h"
#include "engine/pg_catalog/tables.h"
#include "source/late_table.h"

namespace tenon::engine {
namespace {

std::shared_ptr<const connectors::MemoryTable> own_rows(Objects& objects, const CatalogTable& table) {
  const auto make = [&] {
    return make_system_table(table.heading, table.rows != nullptr ? table.rows(objects) : CellRows());
  };
  const bool is_kept = table.age == CatalogTable::Age::kKept || table.rows_of != nullptr;
  return is_kept ? objects.listing().remembered(&table, make) : make();
}

// What a query's conditions are tried on, to find the classes that it can use.
struct ClassKeys {
  std::vector<Oid> oids;
  std::vector<Batch> rows;
};

// Of all classes their OIDs, or of the relations their names.
std::shared_ptr<const ClassKeys> class_keys(const Listing& listing, bool by_name) {
  return listing.remembered(by_name ? static_cast<const void*>(&listing.relations) : &listing.classes, [&] {
    std::vector<Oid> oids = by_name ? listing.relations : std::vector<Oid>();
    for (auto each = listing.classes.begin(); !by_name && each != listing.classes.end(); ++each)
      oids.push_back(each->first);
    CellRows rows;
    for (const Oid oid : oids) {
      const catalog::RelationName& name = listing.classes.at(oid).name;
      rows.push_back(by_name ? std::vector<Cell>{name.schema, name.name} : std::vector<Cell>{oid});
    }
    return std::make_shared<const ClassKeys>(
        ClassKeys{std::move(oids), make_batches(by_name ? "catalog=tenon schema name" : "oid:oid", rows)});
  });
}

std::vector<Oid> wanted_classes(const Listing& listing, const std::vector<Column>& columns,
                                const sql::FoundRelation::Wanted& wanted) {
  const auto position_of = [&](std::string_view name) {
    return static_cast<size_t>(std::ranges::find(columns, name, &Column::name) - columns.begin());
  };
  // A listing of tables asks for the comments on no column.
  if (const size_t column_number = position_of("objsubid"); column_number < columns.size()) {
    CellRows numbers;
    for (size_t number = 1; number <= kBatchRows; ++number) numbers.push_back({number});
    if (std::ranges::count(wanted(column_number, make_batches("number:int4", numbers)), true) == 0) return {};
  }
  const bool by_name = position_of("table_catalog") < columns.size();
  const std::shared_ptr<const ClassKeys> keys = class_keys(listing, by_name);
  const std::vector<bool> is_wanted = wanted(by_name ? position_of("table_catalog") : 0, keys->rows);
  std::vector<Oid> oids;
  for (size_t i = 0; i < is_wanted.size(); ++i) {
    if (is_wanted[i]) oids.push_back(keys->oids[i]);
  }
  return oids;
}

}  // namespace

std::optional<sql::FoundRelation> CatalogFunctions::read(const catalog::RelationName& name, bool is_required) {
  const CatalogTable* table = find_catalog_table(name);
  if (table == nullptr && is_required) throw not_supported(fmt::format("{}.{}", name.schema, name.name));
  if (table == nullptr) return std::nullopt;
  sql::FoundRelation found{.name = name, .row_test = table->oid == kPgClassOid ? existence_test() : nullptr};
  if (name.schema == kPgCatalog) found.table_oid = Cell(table->oid).as(TypeId::kOid);
  if (table->rows_of == nullptr) {
    found.table = own_rows(*objects(), *table);
    return found;
  }
  lists_columns_ |= table->name == "pg_attribute" || table->name == "columns";
  // A table's columns are known only to its source, and clients mostly ask for those of one table.
  const auto late = std::make_shared<connectors::LateTable>(make_system_table(table->heading, {}));
  found.table = late;
  found.fill = [late, table, known = objects()](const sql::FoundRelation::Wanted& wanted) {
    const std::vector<Oid> oids = wanted_classes(known->listing(), late->describe().columns, wanted);
    late->fill(make_system_table(table->heading, table->rows_of(*known, oids), own_rows(*known, *table)->chunks()));
  };
  return found;
}

}  // namespace tenon::engine
