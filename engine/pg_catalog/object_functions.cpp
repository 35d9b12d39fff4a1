// The functions that tell of the catalog's objects.
#include "core/names.h"
#include "core/parse.h"
#include "engine/pg_catalog/function_table.h"
#include "engine/pg_catalog/object_names.h"
#include "engine/pg_catalog/rows.h"

namespace tenon::engine {
namespace {

using enum TypeId;

// Of an argument that is a name or an OID. Null for an OID of nothing.
const ClassObject* class_argument(const Objects& objects, const CatalogArguments& args) {
  const auto found =
      objects.classes().find(args.is_text(0) ? require_object(objects, kRegclass, args.text(0)) : args.oid(0));
  return found != objects.classes().end() ? &found->second : nullptr;
}

// Of an argument that is a name, as it is spelt, or an OID.
const std::string* name_argument(const OidTable& known, const CatalogArguments& args) {
  return known.name_of(args.is_text(0) ? known.oid_of(args.text(0)) : args.oid(0));
}

// Whether any of the privileges in a list such as 'SELECT, INSERT' is `held`. Nobody has a grant option.
bool holds_any(std::string_view list, std::initializer_list<std::string_view> held) {
  constexpr std::string_view kKnown =
      " select insert update delete truncate references trigger rule usage create connect temp temporary execute "
      "member ";
  bool holds = false;
  do {
    const std::string privilege = ascii_lower(trim_blanks(take_while(list, [](char c) { return c != ','; })));
    if (kKnown.find(" " + privilege.substr(0, privilege.find(" with ")) + " ") == std::string_view::npos) {
      throw Error(SqlState::kInvalidParameterValue, "unrecognized privilege type: \"{}\"", privilege);
    }
    holds |= std::ranges::count(held, privilege) > 0;
  } while (take_char(list, ','));
  return holds;
}

RowFunction type_formatter(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) -> Cell {
    if (!args.has(0)) return nullptr;
    return format_type(*objects, args.oid(0), args.has(1) ? std::optional(args.integer(1)) : std::nullopt)
        .value_or(args.oid(0) == 0 ? "-" : "???");
  };
}

RowFunction user_by_id(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) -> Cell {
    const std::string* name = objects->roles().name_of(args.oid(0));
    return name != nullptr ? *name : fmt::format("unknown (OID={})", args.oid(0));
  };
}

RowFunction table_is_visible(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) {
    const ClassObject* object = class_argument(*objects, args);
    return object != nullptr ? Cell(object->is_visible) : Cell(nullptr);
  };
}

// Every type and function lies in pg_catalog.
template <TypeId kKind>
RowFunction is_built_in(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) {
    return object_name(*objects, kKind, args.oid(0)) ? Cell(true) : Cell(nullptr);
  };
}

RowFunction view_definition(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) -> Cell {
    const ClassObject* object = class_argument(*objects, args);
    if (object == nullptr || !object->view_text) return nullptr;
    const std::string_view text = trim_blanks(*object->view_text);
    return fmt::format(" {}{}", text, text.ends_with(';') ? "" : ";");
  };
}

RowFunction index_definer(CatalogFunctions& catalog) {
  return [objects = catalog.objects(), &indexes = catalog.objects()->indexes()](const CatalogArguments& args) -> Cell {
    const auto found = indexes.find(args.oid(0));
    if (found == indexes.end()) return nullptr;
    return index_definition(*objects, found->first, found->second, args.integer(1), args.flag(2));
  };
}

RowFunction constraint_definer(CatalogFunctions& catalog) {
  return [objects = catalog.objects(), &constraints = catalog.objects()->constraints()](const CatalogArguments& args) {
    const auto found = constraints.find(args.oid(0));
    return found != constraints.end() ? Cell(constraint_definition(*objects, found->second)) : Cell(nullptr);
  };
}

// pg_catalog holds an expression as its text already.
RowFunction expression_text(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& args) { return args.text(0); };
}

template <TypeId kKind>
RowFunction object_finder(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) {
    const Oid oid = find_object(*objects, kKind, args.text(0));
    return oid == 0 ? Value() : Value::text(make_object_name(oid, *object_name(*objects, kKind, oid)), kKind);
  };
}

// A relation on which the user has no privilege is not among the objects.
RowFunction table_privilege(CatalogFunctions& catalog) {
  using enum catalog::Privilege;
  const Rights& rights = catalog.names().rights();
  std::map<catalog::RelationName, std::array<std::string, 5>> held;
  for (const auto& [oid, object] : catalog.objects()->classes()) {
    for (size_t i = 0; const catalog::Privilege privilege : {kSelect, kInsert, kUpdate, kDelete, kTruncate}) {
      const bool applies = privilege == kSelect || (object.kind == 'r' && object.located);
      if (applies &&
          (!object.located || object.located->is_temporary || rights.may(*object.located->relation, privilege)))
        held[object.name][i++] = ascii_lower(catalog::privilege_name(privilege));
    }
  }
  return [objects = catalog.objects(), held](const CatalogArguments& args) -> Cell {
    const ClassObject* object = class_argument(*objects, args);
    if (object == nullptr) return nullptr;
    const auto own = held.contains(object->name) ? held.at(object->name) : std::array<std::string, 5>();
    return holds_any(args.text(1), {own[0], own[1], own[2], own[3], own[4]});
  };
}

RowFunction serial_sequence(CatalogFunctions& catalog) {
  std::map<std::pair<catalog::RelationName, std::string>, std::string> by_column;
  for (const auto& [oid, object] : catalog.objects()->classes()) {
    if (const catalog::Sequence* sequence = object.located ? object.located->relation->sequence() : nullptr)
      by_column[{sequence->table, sequence->column}] =
          quote_name(object.name.schema) + "." + quote_name(object.name.name);
  }
  return [objects = catalog.objects(), by_column](const CatalogArguments& args) -> Cell {
    const auto found = by_column.find({class_argument(*objects, args)->name, args.text(1)});
    return found != by_column.end() ? Cell(found->second) : Cell(nullptr);
  };
}

RowFunction table_size(CatalogFunctions& catalog) {
  std::map<catalog::RelationName, uint64_t> sizes;
  for (const auto& [oid, object] : catalog.objects()->classes()) {
    if (object.table() == nullptr) continue;
    NameLookup& names = catalog.names();
    sizes[object.name] = names.contents_of(*object.located).state_of(*object.table()).rows.bytes();
  }
  return [objects = catalog.objects(), sizes](const CatalogArguments& args) -> Cell {
    const ClassObject* object = class_argument(*objects, args);
    return object != nullptr && sizes.contains(object->name) ? Cell(sizes.at(object->name)) : Cell(nullptr);
  };
}

RowFunction schema_privilege(CatalogFunctions& catalog) {
  std::set<std::string> open_to_views;
  for (const auto& [schema, oid] : catalog.objects()->schemas().entries()) {
    if (schema != kPgCatalog && catalog.names().rights().has(schema, catalog::Privilege::kCreate))
      open_to_views.insert(schema);
  }
  return [objects = catalog.objects(), open_to_views](const CatalogArguments& args) {
    const std::string* schema = name_argument(objects->schemas(), args);
    return schema != nullptr &&
           holds_any(args.text(1), {"usage", open_to_views.contains(*schema) ? "create" : "usage"});
  };
}

RowFunction database_privilege(CatalogFunctions& catalog) {
  return [creates = catalog.names().rights().is_administrator()](const CatalogArguments& args) {
    const bool exists = args.is_text(0) ? args.text(0) == sql::kCatalogName : args.oid(0) == kDatabaseOid;
    return exists && holds_any(args.text(1), {"connect", "temp", "temporary", creates ? "create" : "connect"});
  };
}

RowFunction built_in_privilege(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& args) { return holds_any(args.text(1), {"usage", "execute"}); };
}

RowFunction role_privilege(CatalogFunctions& catalog) {
  std::set<std::string> held;
  for (const auto& [role, oid] : catalog.objects()->roles().entries()) {
    if (catalog.names().rights().has_role(role)) held.insert(role);
  }
  return [objects = catalog.objects(), held](const CatalogArguments& args) {
    const std::string* role = name_argument(objects->roles(), args);
    return holds_any(args.text(1), {"usage", "member"}) && role != nullptr && held.contains(*role);
  };
}

// For what Tenon has none of, or does not know.
RowFunction giving_null(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& /*args*/) { return nullptr; };
}

RowFunction giving_false(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& /*args*/) { return false; };
}

RowFunction size_printer(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& args) -> Cell {
    constexpr std::array<std::string_view, 5> kUnits{"kB", "MB", "GB", "TB", "PB"};
    constexpr int64_t kMostOfUnit = int64_t{10} * 1024;
    const int64_t bytes = args.bigint(0);
    if (bytes > -kMostOfUnit && bytes < kMostOfUnit) return fmt::format("{} bytes", bytes);
    int64_t halves = bytes / 512;
    size_t unit = 0;
    for (; unit + 1 < kUnits.size() && std::abs(halves) >= 2 * kMostOfUnit - 1; ++unit) halves /= 1024;
    return fmt::format("{} {}", (halves + (halves < 0 ? -1 : 1)) / 2, kUnits[unit]);
  };
}

}  // namespace

void add_object_functions(std::vector<CatalogFunction>& functions) {
  const std::vector<std::vector<TypeId>> of_oid{{kOid}, {kOid, kBoolean}};
  const std::vector<std::vector<TypeId>> of_privilege{{kText, kText}, {kOid, kText}};
  functions.insert(functions.end(), {{"format_type", {{kOid, kInteger}}, kText, type_formatter, {.strict = false}},
                                     {"pg_get_userbyid", {{kOid}}, kText, user_by_id},
                                     {"pg_table_is_visible", {{kOid}}, kBoolean, table_is_visible},
                                     {"pg_type_is_visible", {{kOid}}, kBoolean, is_built_in<kRegtype>},
                                     {"pg_function_is_visible", {{kOid}}, kBoolean, is_built_in<kRegproc>},
                                     {"pg_get_viewdef",
                                      {{kOid}, {kOid, kBoolean}, {kOid, kInteger}, {kText}, {kText, kBoolean}},
                                      kText,
                                      view_definition},
                                     {"pg_get_indexdef", {{kOid}, {kOid, kInteger, kBoolean}}, kText, index_definer},
                                     {"pg_get_constraintdef", of_oid, kText, constraint_definer},
                                     {"pg_get_expr", {{kText, kOid}, {kText, kOid, kBoolean}}, kText, expression_text},
                                     {"to_regclass", {{kText}}, kRegclass, object_finder<kRegclass>},
                                     {"to_regtype", {{kText}}, kRegtype, object_finder<kRegtype>},
                                     {"to_regnamespace", {{kText}}, kRegnamespace, object_finder<kRegnamespace>},
                                     {"to_regrole", {{kText}}, kRegrole, object_finder<kRegrole>},
                                     {"has_table_privilege", of_privilege, kBoolean, table_privilege},
                                     {"has_any_column_privilege", of_privilege, kBoolean, table_privilege},
                                     {"has_schema_privilege", of_privilege, kBoolean, schema_privilege},
                                     {"has_database_privilege", of_privilege, kBoolean, database_privilege},
                                     {"has_function_privilege", {{kOid, kText}}, kBoolean, built_in_privilege},
                                     {"has_type_privilege", {{kOid, kText}}, kBoolean, built_in_privilege},
                                     {"pg_has_role", of_privilege, kBoolean, role_privilege},
                                     {"pg_size_pretty", {{kBigint}}, kText, size_printer},
                                     {"pg_relation_is_publishable", {{kOid}}, kBoolean, giving_false},
                                     {"pg_is_other_temp_schema", {{kOid}}, kBoolean, giving_false},
                                     {"pg_is_in_recovery", {{}}, kBoolean, giving_false},
                                     {"obj_description", {{kOid}, {kOid, kText}}, kText, giving_null},
                                     {"shobj_description", {{kOid, kText}}, kText, giving_null},
                                     {"col_description", {{kOid, kInteger}}, kText, giving_null},
                                     {"pg_get_serial_sequence", {{kText, kText}}, kText, serial_sequence},
                                     {"pg_database_size", {{kOid}, {kText}}, kBigint, giving_null}});
  for (const std::string_view name :
       {"pg_get_triggerdef", "pg_get_ruledef", "pg_get_partkeydef", "pg_get_statisticsobjdef_columns",
        "pg_get_function_result", "pg_get_function_arguments"}) {
    functions.push_back({name, of_oid, kText, giving_null});
  }
  for (const std::string_view name : {"pg_table_size", "pg_relation_size", "pg_total_relation_size"}) {
    functions.push_back({name, {{kOid}, {kText}}, kBigint, table_size});
  }
}

}  // namespace tenon::engine
