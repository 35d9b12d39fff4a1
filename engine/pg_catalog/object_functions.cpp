// The functions that tell of the catalog's objects.
#include "core/names.h"
#include "core/parse.h"
#include "engine/pg_catalog/function_table.h"
#include "engine/pg_catalog/object_names.h"
#include "engine/pg_catalog/rows.h"
#include "engine/pg_catalog/stored_texts.h"

namespace tenon::engine {
namespace {

using enum TypeId;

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

RowFunction type_is_visible(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) -> Cell {
    for (const auto& [name, type] : objects->types()) {
      if (args.bigint(0) == type.oid() || args.bigint(0) == type.detail().array_oid)
        return objects->is_visible_type(name);
    }
    return object_name(*objects, kRegtype, args.oid(0)) ? Cell(true) : Cell(nullptr);
  };
}

// Every function lies in pg_catalog.
RowFunction function_is_visible(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& args) {
    return pg_rows::type_functions().name_of(args.oid(0)) != nullptr ? Cell(true) : Cell(nullptr);
  };
}

RowFunction collation_is_visible(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) {
    return std::ranges::none_of(objects->contents().types, [&](const auto& entry) {
      return entry.second.id == kCollatedText && pg_rows::collation_of(entry.second) == args.oid(0) &&
             std::ranges::count(objects->search_path(), entry.first.schema) == 0;
    });
  };
}

RowFunction view_definition(CatalogFunctions& catalog) {
  return [objects = catalog.objects(), texts = view_texts(*catalog.objects())](const CatalogArguments& args) {
    const ClassObject* object = class_argument(*objects, args);
    const auto found = object != nullptr ? texts->find(objects->listing().oid_of(object->name)) : texts->end();
    return found != texts->end() ? Cell(found->second) : Cell(nullptr);
  };
}

// Without the name of the table that lists the object, any that is not shared will do.
RowFunction object_comment(CatalogFunctions& catalog) {
  return [objects = catalog.objects(),
          all = pg_rows::comments_by_oid(*catalog.objects())](const CatalogArguments& args) -> Cell {
    for (auto each = all->lower_bound({args.oid(0), 0}); each != all->end() && each->first.first == args.oid(0);
         ++each) {
      const Oid table = each->first.second;
      if (!args.has(1) ? !pg_rows::is_shared_catalog(table)
                       : (args.text(1) == "pg_authid"
                              ? kPgAuthidOid
                              : objects->listing().oid_of({std::string(kPgCatalog), args.text(1)})) == table)
        return each->second;
    }
    return nullptr;
  };
}

RowFunction column_comment(CatalogFunctions& catalog) {
  // A worker cannot bind a view to find its columns.
  for (Objects& objects = *catalog.objects(); const Oid oid : objects.listing().relations) {
    if (catalog.lists_columns()) break;
    const ClassObject& object = objects.classes().at(oid);
    if (object.kind == 'v' && pg_rows::has_column_comments(objects, object)) static_cast<void>(objects.columns_of(oid));
  }
  return [objects = catalog.objects()](const CatalogArguments& args) -> Cell {
    const ClassObject* object = class_argument(*objects, args);
    if (object == nullptr || args.integer(1) < 0) return nullptr;
    if (args.integer(1) == 0) return pg_rows::comment_on(*objects, *object);
    if (!pg_rows::has_column_comments(*objects, *object)) return nullptr;
    const std::optional<std::string> column = objects->column_name(args.oid(0), args.integer(1));
    return column ? pg_rows::comment_on(*objects, *object, *column) : Cell(nullptr);
  };
}

RowFunction access_default(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) {
    const std::string* owner = objects->roles().name_of(args.oid(1));
    const Cell items =
        text_array(pg_rows::default_access(args.text(0)[0], owner != nullptr ? *owner : std::to_string(args.oid(1))));
    return items.is_null() ? Cell("{}") : items;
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
    return oid == 0 ? Value() : object_name_value(*objects, kKind, oid);
  };
}

RowFunction serial_sequence(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) -> Cell {
    const ClassObject* table = class_argument(*objects, args);
    if (table == nullptr) throw Error(SqlState::kUndefinedTable, "relation \"{}\" does not exist", args.text(0));
    const catalog::Contents& contents = objects->contents_of(*table);
    for (const catalog::RelationName& reader : contents.index.readers_of(table->name)) {
      const catalog::Sequence* sequence = contents.find(reader)->sequence();
      if (sequence != nullptr && sequence->column == args.text(1) && objects->listing().oid_of(reader) != 0)
        return quote_name(reader.schema) + "." + quote_name(reader.name);
    }
    return nullptr;
  };
}

RowFunction table_size(CatalogFunctions& catalog) {
  return [objects = catalog.objects()](const CatalogArguments& args) -> Cell {
    const ClassObject* object = class_argument(*objects, args);
    const catalog::TableState* state = object != nullptr ? objects->told_state_of(*object) : nullptr;
    return state != nullptr ? Cell(state->rows.bytes()) : Cell(nullptr);
  };
}

// For what Tenon has none of, or does not know.
RowFunction giving_null(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& /*args*/) { return nullptr; };
}

template <bool kFlag>
RowFunction giving_flag(CatalogFunctions& /*catalog*/) {
  return [](const CatalogArguments& /*args*/) { return kFlag; };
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
  functions.insert(functions.end(), {{"format_type", {{kOid, kInteger}}, kText, type_formatter, {.strict = false}},
                                     {"pg_get_userbyid", {{kOid}}, kText, user_by_id},
                                     {"pg_table_is_visible", {{kOid}}, kBoolean, table_is_visible},
                                     {"pg_type_is_visible", {{kOid}}, kBoolean, type_is_visible},
                                     {"pg_function_is_visible", {{kOid}}, kBoolean, function_is_visible},
                                     {"pg_opclass_is_visible", {{kOid}}, kBoolean, giving_flag<true>},
                                     {"pg_opfamily_is_visible", {{kOid}}, kBoolean, giving_flag<true>},
                                     {"pg_collation_is_visible", {{kOid}}, kBoolean, collation_is_visible},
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
                                     {"acldefault", {{kText, kOid}}, Type::array_of(kText), access_default},
                                     {"pg_size_pretty", {{kBigint}}, kText, size_printer},
                                     {"pg_relation_is_publishable", {{kOid}}, kBoolean, giving_flag<false>},
                                     {"pg_is_other_temp_schema", {{kOid}}, kBoolean, giving_flag<false>},
                                     {"pg_is_in_recovery", {{}}, kBoolean, giving_flag<false>},
                                     {"obj_description", {{kOid}, {kOid, kText}}, kText, object_comment},
                                     {"shobj_description", {{kOid, kText}}, kText, object_comment},
                                     {"col_description", {{kOid, kInteger}}, kText, column_comment},
                                     {"pg_get_serial_sequence", {{kText, kText}}, kText, serial_sequence},
                                     {"pg_tablespace_location", {{kOid}}, kText, giving_null}});
  for (const std::string_view name :
       {"pg_get_triggerdef", "pg_get_ruledef", "pg_get_partkeydef", "pg_get_statisticsobjdef_columns",
        "pg_get_function_result", "pg_get_function_arguments", "pg_get_function_identity_arguments",
        "pg_get_functiondef", "pg_get_partition_constraintdef"}) {
    functions.push_back({name, of_oid, kText, giving_null});
  }
  for (const std::string_view name :
       {"pg_database_size", "pg_tablespace_size", "pg_indexes_size", "pg_stat_get_numscans"})
    functions.push_back({name, {{kOid}, {kText}}, kBigint, giving_null});
  for (const std::string_view name : {"pg_table_size", "pg_relation_size", "pg_total_relation_size"}) {
    functions.push_back({name, {{kOid}, {kText}}, kBigint, table_size});
  }
}

}  // namespace tenon::engine
