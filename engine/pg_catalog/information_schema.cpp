// The views of information_schema, and the two in the schema tenon that also list materialized views and comments.
#include "engine/pg_catalog/rows.h"
#include "engine/pg_catalog/stored_texts.h"

namespace tenon::engine {
namespace {

const char* yes_or_no(bool flag) { return flag ? "YES" : "NO"; }

Cell only_if(bool applies, Cell cell) { return applies ? std::move(cell) : Cell(nullptr); }

// Calls `add(object)` for each of the catalog's and the session's relations that has one of those kinds.
template <typename Add>
void for_each_of_kind(const Objects& objects, std::string_view kinds, Add add) {
  for (const Oid oid : objects.listing().relations) {
    if (const ClassObject& object = objects.classes().at(oid); kinds.find(object.kind) != std::string_view::npos)
      add(object);
  }
}

CellRows standard_schemata(Objects& objects) {
  CellRows rows;
  for (const std::string& schema : objects.names().schemas())
    rows.push_back({schema, pg_rows::schema_owner(objects, schema)});
  return rows;
}

std::string_view table_type(const ClassObject& object) {
  if (object.kind != 'r') return "VIEW";
  if (object.relation->foreign() != nullptr) return "FOREIGN";
  return object.name.schema == kTempSchema ? "LOCAL TEMPORARY" : "BASE TABLE";
}

CellRows standard_tables(Objects& objects) {
  CellRows rows;
  for_each_of_kind(objects, "rv", [&](const ClassObject& object) {
    rows.push_back(
        {object.name.schema, object.name.name, table_type(object), only_if(object.table() != nullptr, "YES")});
  });
  return rows;
}

CellRows own_tables(Objects& objects) {
  CellRows rows;
  for_each_of_kind(objects, "rvm", [&](const ClassObject& object) {
    rows.push_back({object.name.schema, object.name.name, table_type(object), pg_rows::comment_on(objects, object)});
  });
  return rows;
}

CellRows standard_views(Objects& objects) {
  constexpr std::array kCheckOptions{"NONE", "LOCAL", "CASCADED"};
  CellRows rows;
  for_each_of_kind(objects, "v", [&](const ClassObject& object) {
    const catalog::View& view = *object.relation->view();
    rows.push_back({object.name.schema, object.name.name,
                    only_if(objects.names().may_see_behind(object.located()), view.sql),
                    kCheckOptions.at(static_cast<size_t>(view.check_option))});
  });
  return rows;
}

CellRows view_table_usage(Objects& objects) {
  CellRows rows;
  for_each_of_kind(objects, "v", [&](const ClassObject& object) {
    for (const Oid read : pg_rows::classes_read_by(objects, object)) {
      const ClassObject& table = objects.classes().at(read);
      if (table.has_rows()) rows.push_back({object.name.schema, object.name.name, table.name.schema, table.name.name});
    }
  });
  return rows;
}

// In bits, but for NUMERIC.
std::optional<size_t> numeric_precision(const Type& type) {
  if (type.is_integer()) return 8 * type.width();
  if (type.is_float()) return type.id == TypeId::kReal ? 24 : 53;
  const int digits = numeric_bounds(type).first;
  return digits > 0 ? std::optional<size_t>(digits) : std::nullopt;
}

// The columns from data_type to udt_name.
void add_type(std::vector<Cell>& row, const Objects& objects, const Type& collated) {
  constexpr size_t kLongestCharacter = 4;
  constexpr int kMostDecimalsOfSecond = 6;
  const Type& type = collated.uncollated();
  const auto declared = std::ranges::find_if(objects.types(), [&](const auto& entry) {
    return entry.second.oid() == type.oid() || entry.second.detail().array_oid == type.oid();
  });
  const bool is_user_defined = type.id == TypeId::kEnum || type.id == TypeId::kRow;
  const bool is_time = (type.id >= TypeId::kDate && type.id <= TypeId::kInterval) || type.id == TypeId::kTimeTz;
  const int decimals =
      type.length > 0 ? std::min((type.length - 1) & 0xffff, kMostDecimalsOfSecond) : kMostDecimalsOfSecond;
  row.insert(row.end(),
             {type.id == TypeId::kArray ? "ARRAY" : (is_user_defined ? "USER-DEFINED" : type.base_name()),
              only_if(type.is_string() && type.length > 0, type.length),
              only_if(type.is_string(), type.length > 0 ? kLongestCharacter * type.length : Text::kMaxSize),
              numeric_precision(type), only_if(type.is_any_number(), type.is_numeric() ? 10 : 2),
              only_if(numeric_precision(type) && !type.is_float(), std::max(numeric_bounds(type).second, 0)),
              only_if(is_time, type.id == TypeId::kDate ? 0 : decimals),
              only_if(collated.id == TypeId::kCollatedText, collated.detail().collation.name),
              declared != objects.types().end() ? declared->first.schema : kPgCatalog, type.internal_name()});
}

// The columns from is_identity to generation_expression.
void add_generation(std::vector<Cell>& row, const Objects& objects, const ClassObject& object,
                    const catalog::ColumnDefault& given) {
  using enum catalog::ColumnDefault::Kind;
  const catalog::Sequence::Options options =
      given.is_identity() ? objects.contents_of(object).find(given.value.sequences.at(0))->sequence()->options
                          : catalog::Sequence::Options();
  row.insert(row.end(),
             {yes_or_no(given.is_identity()),
              only_if(given.is_identity(), given.kind == kIdentityAlways ? "ALWAYS" : "BY DEFAULT"),
              only_if(given.is_identity(), options.start), only_if(given.is_identity(), options.increment),
              given.kind == kGenerated ? "ALWAYS" : "NEVER", only_if(given.kind == kGenerated, given.value.sql)});
}

template <bool kIsOwnView>
CellRows column_rows(Objects& objects, std::span<const Oid> wanted) {
  CellRows rows;
  for (const Oid oid : wanted) {
    const ClassObject& object = objects.classes().at(oid);
    if (!object.has_rows() || (object.kind == 'm' && !kIsOwnView)) continue;
    const std::vector<Column> columns = objects.columns_of(oid, true);
    for (size_t i = 0; i < columns.size(); ++i) {
      const catalog::ColumnDefault given = pg_rows::default_of(object, i);
      const bool has_default = given.kind == catalog::ColumnDefault::Kind::kPlain && !given.value.sql.empty();
      std::vector<Cell> row{object.name.schema,
                            object.name.name,
                            columns[i].name,
                            i + 1,
                            has_default ? Cell(shown_default(objects, *object.table(), i)) : Cell(nullptr),
                            yes_or_no(columns[i].nullable)};
      add_type(row, objects, columns[i].type);
      row.emplace_back(i + 1);
      add_generation(row, objects, object, given);
      row.push_back(only_if(object.table() != nullptr, yes_or_no(object.kind == 'r')));
      if (kIsOwnView) row.push_back(pg_rows::comment_on(objects, object, columns[i].name));
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

CellRows standard_sequences(Objects& objects) {
  CellRows rows;
  for_each_of_kind(objects, "S", [&](const ClassObject& object) {
    const catalog::Sequence::Options& options = object.relation->sequence()->options;
    if (pg_rows::is_of_identity(objects, object)) return;
    rows.push_back({object.name.schema, object.name.name, Type(options.type).base_name(),
                    numeric_precision(options.type), options.start, options.least, options.greatest, options.increment,
                    yes_or_no(options.cycles)});
  });
  return rows;
}

std::vector<Key> keys_of(Objects& objects, std::span<const Oid> wanted) {
  std::vector<Located> tables;
  for (const Oid oid : wanted) tables.push_back(objects.classes().at(oid).located());
  return list_keys(objects.names(), tables);
}

CellRows table_constraints(Objects& objects, std::span<const Oid> wanted) {
  CellRows rows;
  for (const Key& key : keys_of(objects, wanted)) {
    rows.push_back({key.table.schema, key.name, key.table.schema, key.table.name,
                    key.reference ? "FOREIGN KEY" : (key.is_primary ? "PRIMARY KEY" : "UNIQUE"),
                    only_if(!key.reference && !key.is_primary, "YES")});
  }
  for (const Oid oid : wanted) {
    const ClassObject& object = objects.classes().at(oid);
    for (size_t i = 0; object.table() != nullptr && i < object.table()->checks.size(); ++i) {
      rows.push_back(
          {object.name.schema, object.table()->checks[i].name, object.name.schema, object.name.name, "CHECK", nullptr});
    }
  }
  return rows;
}

CellRows key_column_usage(Objects& objects, std::span<const Oid> wanted) {
  CellRows rows;
  for (const Key& key : keys_of(objects, wanted)) {
    for (size_t i = 0; i < key.columns.size(); ++i) {
      rows.push_back({key.table.schema, key.name, key.table.schema, key.table.name, key.columns[i].name, i + 1,
                      only_if(key.reference.has_value(), i + 1)});
    }
  }
  return rows;
}

CellRows referential_constraints(Objects& objects) {
  CellRows rows;
  for (const Key& key : keys_of(objects, objects.listing().relations)) {
    if (!key.reference) continue;
    const Key::Reference& to = *key.reference;
    rows.push_back({key.table.schema, key.name, to.table.schema, to.key_name, to.matches_fully ? "FULL" : "NONE",
                    to.update_rule, to.delete_rule});
  }
  return rows;
}

CellRows constraint_column_usage(Objects& objects) {
  CellRows rows;
  for (const auto& entry : objects.constraints()) {
    const Key& key = entry.second.key;
    const catalog::RelationName& table = key.reference ? key.reference->table : key.table;
    for (const Key::Part& column : key.reference ? key.reference->columns : key.columns)
      rows.push_back({table.schema, table.name, column.name, key.table.schema, key.name});
  }
  return rows;
}

CellRows check_constraints(Objects& objects) {
  CellRows rows;
  for_each_of_kind(objects, "r", [&](const ClassObject& object) {
    if (object.table() == nullptr) return;
    for (const catalog::Check& check : object.table()->checks)
      rows.push_back({object.name.schema, check.name, fmt::format("({})", shown_text(objects, check.condition))});
  });
  return rows;
}

}  // namespace

std::span<const CatalogTable> information_schema_views() {
  using enum CatalogTable::Age;
  static constexpr CatalogTable kViews[] = {
      {"schemata", 13'382,
       "catalog_name=tenon schema_name schema_owner default_character_set_catalog=? default_character_set_schema=? "
       "default_character_set_name=? sql_path=?",
       standard_schemata},
      {"character_sets", 13'250,
       "character_set_catalog=? character_set_schema=? character_set_name=UTF8 character_repertoire=UCS "
       "form_of_use=UTF8 default_collate_catalog=tenon default_collate_schema=? default_collate_name=?",
       pg_rows::one_row},
      {"tables", 13'425,
       "table_catalog=tenon table_schema table_name table_type self_referencing_column_name=? reference_generation=? "
       "user_defined_type_catalog=? user_defined_type_schema=? user_defined_type_name=? is_insertable_into is_typed=NO"
       " commit_action=?",
       standard_tables},
      {"views", 13'483,
       "table_catalog=tenon table_schema table_name view_definition check_option is_updatable=? is_insertable_into=? "
       "is_trigger_updatable=NO is_trigger_deletable=NO is_trigger_insertable_into=NO",
       standard_views},
      {"view_table_usage", 13'478,
       "view_catalog=tenon view_schema view_name table_catalog=tenon table_schema table_name", view_table_usage},
      {"columns", 13'295,
       "table_catalog=tenon table_schema table_name column_name ordinal_position:int4 column_default is_nullable "
       "data_type character_maximum_length:int4 character_octet_length:int4 numeric_precision:int4 "
       "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 interval_type=? "
       "interval_precision:int4=? character_set_catalog=? character_set_schema=? character_set_name=? "
       "collation_catalog=? collation_schema=? collation_name domain_catalog=? domain_schema=? domain_name=? "
       "udt_catalog=tenon udt_schema udt_name scope_catalog=? scope_schema=? scope_name=? maximum_cardinality:int4=? "
       "dtd_identifier is_self_referencing=NO is_identity identity_generation identity_start identity_increment "
       "identity_maximum=? identity_minimum=? identity_cycle=NO is_generated generation_expression is_updatable",
       nullptr, kFresh, column_rows<false>},
      {"sequences", 13'386,
       "sequence_catalog=tenon sequence_schema sequence_name data_type numeric_precision:int4 "
       "numeric_precision_radix:int4=2 numeric_scale:int4=0 start_value minimum_value maximum_value increment "
       "cycle_option",
       standard_sequences},
      {"table_constraints", 13'411,
       "constraint_catalog=tenon constraint_schema constraint_name table_catalog=tenon table_schema table_name "
       "constraint_type is_deferrable=NO initially_deferred=NO enforced=YES nulls_distinct",
       nullptr, kFresh, table_constraints},
      {"key_column_usage", 13'329,
       "constraint_catalog=tenon constraint_schema constraint_name table_catalog=tenon table_schema table_name "
       "column_name ordinal_position:int4 position_in_unique_constraint:int4",
       nullptr, kFresh, key_column_usage},
      {"referential_constraints", 13'339,
       "constraint_catalog=tenon constraint_schema constraint_name unique_constraint_catalog=tenon "
       "unique_constraint_schema unique_constraint_name match_option update_rule delete_rule",
       referential_constraints, kFresh},
      {"constraint_column_usage", 13'300,
       "table_catalog=tenon table_schema table_name column_name constraint_catalog=tenon constraint_schema "
       "constraint_name",
       constraint_column_usage, kFresh},
      {"check_constraints", 13'260, "constraint_catalog=tenon constraint_schema constraint_name check_clause",
       check_constraints},
      {"table_privileges", 13'416,
       "grantor grantee table_catalog=tenon table_schema table_name privilege_type is_grantable with_hierarchy",
       pg_rows::table_privileges},
      {"role_table_grants", 13'421,
       "grantor grantee table_catalog=tenon table_schema table_name privilege_type is_grantable with_hierarchy",
       pg_rows::table_privileges},
      {"column_privileges", 13'285,
       "grantor grantee table_catalog=tenon table_schema table_name column_name privilege_type is_grantable", nullptr,
       kFresh, pg_rows::column_privileges},
      {"role_column_grants", 13'344,
       "grantor grantee table_catalog=tenon table_schema table_name column_name privilege_type is_grantable", nullptr,
       kFresh, pg_rows::column_privileges},
      {"domains", 13'320,
       "domain_catalog domain_schema domain_name data_type character_maximum_length:int4 character_octet_length:int4 "
       "character_set_catalog character_set_schema character_set_name collation_catalog collation_schema "
       "collation_name numeric_precision:int4 numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 "
       "interval_type interval_precision:int4 domain_default udt_catalog udt_schema udt_name scope_catalog "
       "scope_schema scope_name maximum_cardinality:int4 dtd_identifier"},
      {"parameters", 13'334,
       "specific_catalog specific_schema specific_name ordinal_position:int4 parameter_mode is_result as_locator "
       "parameter_name data_type character_maximum_length:int4 character_octet_length:int4 character_set_catalog "
       "character_set_schema character_set_name collation_catalog collation_schema collation_name "
       "numeric_precision:int4 numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 interval_type "
       "interval_precision:int4 udt_catalog udt_schema udt_name scope_catalog scope_schema scope_name "
       "maximum_cardinality:int4 dtd_identifier parameter_default"},
      {"routines", 13'377,
       "specific_catalog specific_schema specific_name routine_catalog routine_schema routine_name routine_type "
       "module_catalog module_schema module_name udt_catalog udt_schema udt_name data_type "
       "character_maximum_length:int4 character_octet_length:int4 character_set_catalog character_set_schema "
       "character_set_name collation_catalog collation_schema collation_name numeric_precision:int4 "
       "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 interval_type interval_precision:int4 "
       "type_udt_catalog type_udt_schema type_udt_name scope_catalog scope_schema scope_name maximum_cardinality:int4 "
       "dtd_identifier routine_body routine_definition external_name external_language parameter_style "
       "is_deterministic sql_data_access is_null_call sql_path schema_level_routine max_dynamic_result_sets:int4 "
       "is_user_defined_cast is_implicitly_invocable security_type to_sql_specific_catalog to_sql_specific_schema "
       "to_sql_specific_name as_locator created:timestamptz last_altered:timestamptz new_savepoint_level "
       "is_udt_dependent result_cast_from_data_type result_cast_as_locator result_cast_char_max_length:int4 "
       "result_cast_char_octet_length:int4 result_cast_char_set_catalog result_cast_char_set_schema "
       "result_cast_char_set_name result_cast_collation_catalog result_cast_collation_schema "
       "result_cast_collation_name result_cast_numeric_precision:int4 result_cast_numeric_precision_radix:int4 "
       "result_cast_numeric_scale:int4 result_cast_datetime_precision:int4 result_cast_interval_type "
       "result_cast_interval_precision:int4 result_cast_type_udt_catalog result_cast_type_udt_schema "
       "result_cast_type_udt_name result_cast_scope_catalog result_cast_scope_schema result_cast_scope_name "
       "result_cast_maximum_cardinality:int4 result_cast_dtd_identifier"},
      {"triggers", 13'440,
       "trigger_catalog trigger_schema trigger_name event_manipulation event_object_catalog event_object_schema "
       "event_object_table action_order:int4 action_condition action_statement action_orientation action_timing "
       "action_reference_old_table action_reference_new_table action_reference_old_row action_reference_new_row "
       "created:timestamptz"},
  };
  return kViews;
}

std::span<const CatalogTable> own_listing_views() {
  [[clang::no_destroy]] static const std::string kColumns =
      fmt::format("{} comment", find_catalog_table({std::string(kInformationSchema), "columns"})->heading);
  static const CatalogTable kViews[] = {
      {"tables", 0, "table_catalog=tenon table_schema table_name table_type comment", own_tables},
      {"columns", 0, kColumns, nullptr, CatalogTable::Age::kFresh, column_rows<true>}};
  return kViews;
}

}  // namespace tenon::engine
