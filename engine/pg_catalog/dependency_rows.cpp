// The rows that tell what needs what. pg_dump orders its output by them, and dbt learns what a DROP takes along.
#include "engine/pg_catalog/rows.h"

namespace tenon::engine::pg_rows {
namespace {

// pg_rewrite has a row for each view, whose OID can be the view's own.
Oid rule_of(Oid view) { return view; }

// The declared type that `type` is, or is an array of. 0 for none.
Oid declared_type_in(const Objects& objects, const Type& type) {
  const Type& element = type.is_array() ? type.element_type() : type;
  const auto is_it = [&](const auto& entry) { return entry.second.oid() == element.oid(); };
  return element.detail().oid != 0 && std::ranges::any_of(objects.types(), is_it) ? element.oid() : 0;
}

// `defaults` gives the OIDs as attribute_defaults() does.
void add_column_needs(const Objects& objects, Oid oid, const catalog::Table& table, OidTable& defaults,
                      CellRows& rows) {
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (const Oid type = declared_type_in(objects, table.columns[i].type))
      rows.push_back({kPgClassOid, oid, i + 1, kPgTypeOid, type, 0, 'n'});
    if (!has_default_row(table.defaults[i])) continue;
    const Oid own = defaults.add(fmt::format("{} {}", oid, i));
    rows.push_back({kPgAttrdefOid, own, 0, kPgClassOid, oid, i + 1, 'a'});
    for (const catalog::RelationName& sequence : table.defaults[i].value.sequences) {
      if (const Oid needed = objects.listing().oid_of(sequence))
        rows.push_back({kPgAttrdefOid, own, 0, kPgClassOid, needed, 0, 'n'});
    }
  }
}

}  // namespace

std::set<Oid> classes_read_by(Objects& objects, const ClassObject& view) {
  std::set<Oid> read;
  if (!objects.names().may_see_behind(view.located())) return read;
  for (const catalog::RelationName& name : view.relation->query()->reads) read.insert(objects.listing().oid_of(name));
  read.erase(0);
  return read;
}

CellRows view_rules(Objects& objects) {
  CellRows rows;
  for (const Oid oid : objects.listing().relations) {
    if (objects.classes().at(oid).relation->query() != nullptr) rows.push_back({rule_of(oid), oid});
  }
  return rows;
}

CellRows dependencies(Objects& objects) {
  CellRows rows;
  OidTable defaults;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind == 'i' && objects.classes().at(object.indexed_table).table() != nullptr)
      rows.push_back({kPgClassOid, oid, 0, kPgClassOid, object.indexed_table, 0, 'a'});
    if (object.relation == nullptr) continue;
    rows.push_back({kPgClassOid, oid, 0, kPgNamespaceOid, objects.schemas().oid_of(object.name.schema), 0, 'n'});
    if (object.table() != nullptr) add_column_needs(objects, oid, *object.table(), defaults, rows);
    if (object.relation->query() != nullptr) {
      rows.push_back({kPgRewriteOid, rule_of(oid), 0, kPgClassOid, oid, 0, 'i'});
      for (const Oid read : classes_read_by(objects, object))
        rows.push_back({kPgRewriteOid, rule_of(oid), 0, kPgClassOid, read, 0, 'n'});
    }
    const catalog::Sequence* sequence = object.relation->sequence();
    if (const Oid table = sequence != nullptr ? objects.listing().oid_of(sequence->table) : 0) {
      rows.push_back({kPgClassOid, oid, 0, kPgClassOid, table,
                      objects.classes().at(table).table()->position_of(sequence->column) + 1,
                      is_of_identity(objects, object) ? 'i' : 'a'});
    }
  }
  // pg_dump leaves out what belongs to a built-in extension, and PostgreSQL would have no use for these.
  constexpr Oid kTenonExtensionOid = 10'001;
  for (const auto& [table, oids] :
       {std::pair(kPgWrapperOid, wrapper_oids(objects)), {kPgForeignServerOid, server_oids(objects)}}) {
    for (const auto& entry : oids.entries())
      rows.push_back({table, entry.second, 0, kPgExtensionOid, kTenonExtensionOid, 0, 'e'});
  }
  for (const auto& [name, type] : objects.types()) {
    rows.push_back({kPgTypeOid, type.oid(), 0, kPgNamespaceOid, objects.schemas().oid_of(name.schema), 0, 'n'});
    for (const Type& field : type.children()) {
      if (const Oid needed = declared_type_in(objects, field))
        rows.push_back({kPgTypeOid, type.oid(), 0, kPgTypeOid, needed, 0, 'n'});
    }
  }
  return rows;
}

}  // namespace tenon::engine::pg_rows
