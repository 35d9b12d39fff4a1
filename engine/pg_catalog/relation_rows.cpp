// The rows that tell of schemas, tables, views and sequences.
#include "engine/pg_catalog/object_names.h"
#include "engine/pg_catalog/rows.h"
#include "engine/pg_catalog/stored_texts.h"
#include "wire/type_oid.h"

namespace tenon::engine::pg_rows {
namespace {

Cell view_options(const ClassObject& object) {
  const catalog::View* view = object.relation != nullptr ? object.relation->view() : nullptr;
  if (view == nullptr || view->check_option == catalog::CheckOption::kNone) return nullptr;
  return text_array(
      {{view->check_option == catalog::CheckOption::kLocal ? "check_option=local" : "check_option=cascaded"}});
}

Cell view_text(Objects& objects, Oid view) {
  const auto texts = view_texts(objects);
  return texts->contains(view) ? Cell(texts->at(view)) : Cell(nullptr);
}

}  // namespace

catalog::ColumnDefault default_of(const ClassObject& object, size_t column) {
  return object.table() != nullptr ? object.table()->defaults[column] : catalog::ColumnDefault();
}

bool has_default_row(const catalog::ColumnDefault& given) { return !given.value.sql.empty() && !given.is_identity(); }

bool is_of_identity(const Objects& objects, const ClassObject& sequence) {
  const catalog::Sequence& own = *sequence.relation->sequence();
  const catalog::Relation* table = objects.contents_of(sequence).find(own.table);
  if (table == nullptr) return false;
  const catalog::ColumnDefault& given = table->table()->defaults[table->table()->position_of(own.column)];
  return given.is_identity() && given.value.sequences.at(0) == sequence.name;
}

CellRows namespaces(Objects& objects) {
  CellRows rows;
  for (const auto& [name, oid] : objects.schemas().entries()) {
    const std::string owner = schema_owner(objects, name);
    rows.push_back({oid, name, objects.roles().oid_of(owner), access_list(objects, 'n', {name, ""}, owner)});
  }
  return rows;
}

CellRows classes(Objects& objects) {
  CellRows rows;
  // As in PostgreSQL, relhasindex and relhastriggers may be true without cause. psql looks for keys only if they are.
  for (const auto& [oid, object] : objects.classes()) {
    const catalog::TableState* state = objects.state_of(object);
    const catalog::RowSecurity& security = objects.row_security_of(object);
    const bool is_table = object.kind == 'r' || object.kind == 'm';
    const bool is_counted = objects.told_state_of(object) != nullptr;
    rows.push_back({oid,
                    object.name.name,
                    objects.schemas().oid_of(object.name.schema),
                    object.kind == 'c' ? objects.types().at(object.name).oid() : 0,
                    object.owner,
                    object.kind == 'i' ? kBtreeOid : (is_table ? kHeapOid : 0),
                    Value::of(TypeId::kReal, is_counted ? static_cast<float>(state->rows.live_rows()) : -1),
                    object.may_have_keys,
                    object.name.schema == kTempSchema ? 't' : 'p',
                    object.kind,
                    state != nullptr ? Cell(object.table()->columns.size()) : Cell(nullptr),
                    state != nullptr ? object.table()->checks.size() : 0,
                    object.kind == 'v' || object.kind == 'm',
                    object.may_have_keys,
                    security.is_enabled,
                    security.is_forced,
                    state == nullptr || state->refresh.is_populated,
                    is_table ? 'd' : 'n',
                    object.relation != nullptr
                        ? access_list(objects, object.kind == 'S' ? 's' : 'r', object.name, objects.owner_of(object))
                        : Cell(nullptr),
                    view_options(object)});
  }
  return rows;
}

CellRows attributes(Objects& objects, std::span<const Oid> wanted) {
  CellRows rows;
  for (const Oid oid : wanted) {
    const ClassObject& object = objects.classes().at(oid);
    const std::vector<Column> columns = objects.columns_of(oid);
    for (size_t i = 0; i < columns.size(); ++i) {
      const Type& type = columns[i].type;
      const wire::PostgresType sent = wire::to_postgres(type);
      const auto [alignment, storage] = layout_of(sent.size, sent.oid);
      const catalog::ColumnDefault given = default_of(object, i);
      const auto kind = static_cast<size_t>(given.kind);
      rows.push_back({oid, columns[i].name, sent.oid, sent.size, i + 1, type.is_array() ? 1 : 0, sent.modifier,
                      sent.size > 0 && sent.size <= 8, alignment, storage, !columns[i].nullable, has_default_row(given),
                      std::array{"", "d", "a", ""}[kind], std::array{"", "", "", "s"}[kind], collation_of(type),
                      access_list(objects, 'c', object.name, objects.owner_of(object), columns[i].name)});
    }
  }
  return rows;
}

CellRows attribute_defaults(Objects& objects) {
  CellRows rows;
  OidTable oids;
  for (const auto& [oid, object] : objects.classes()) {
    for (size_t i = 0; object.table() != nullptr && i < object.table()->columns.size(); ++i) {
      if (has_default_row(object.table()->defaults[i]))
        rows.push_back(
            {oids.add(fmt::format("{} {}", oid, i)), oid, i + 1, shown_default(objects, *object.table(), i)});
    }
  }
  return rows;
}

CellRows tables(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind != 'r') continue;
    rows.push_back({object.name.schema, object.name.name, objects.owner_of(object), object.may_have_keys,
                    objects.row_security_of(object).is_enabled});
  }
  return rows;
}

CellRows table_statistics(Objects& objects) {
  CellRows rows;
  for (const Oid oid : objects.listing().relations) {
    const ClassObject& object = objects.classes().at(oid);
    if (object.kind != 'r' && object.kind != 'm') continue;
    const catalog::TableState* state = objects.told_state_of(object);
    rows.push_back(
        {oid, object.name.schema, object.name.name, state != nullptr ? Cell(state->rows.live_rows()) : Cell(nullptr)});
  }
  return rows;
}

CellRows views(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind == 'v')
      rows.push_back({object.name.schema, object.name.name, objects.owner_of(object), view_text(objects, oid)});
  }
  return rows;
}

CellRows materialized_views(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind != 'm') continue;
    rows.push_back({object.name.schema, object.name.name, objects.owner_of(object), object.may_have_keys,
                    objects.state_of(object)->refresh.is_populated, view_text(objects, oid)});
  }
  return rows;
}

CellRows sequences(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind != 'S') continue;
    const catalog::Sequence::Options& options = object.relation->sequence()->options;
    rows.push_back({oid, Type(options.type).oid(), options.start, options.increment, options.greatest, options.least,
                    options.cycles});
  }
  return rows;
}

CellRows named_sequences(Objects& objects) {
  using enum catalog::Privilege;
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind != 'S') continue;
    const catalog::Sequence::Options& options = object.relation->sequence()->options;
    const storage::Counter::State state = object.relation->sequence()->counter->current_state();
    const bool may_read = object.is_temporary || objects.rights().may(*object.relation, kSelect) ||
                          objects.rights().may(*object.relation, kUsage);
    rows.push_back({object.name.schema, object.name.name, objects.owner_of(object),
                    object_name_value(objects, TypeId::kRegtype, Type(options.type).oid()), options.start,
                    options.least, options.greatest, options.increment, options.cycles,
                    state.is_called && may_read ? Cell(state.last) : Cell(nullptr)});
  }
  return rows;
}

}  // namespace tenon::engine::pg_rows
