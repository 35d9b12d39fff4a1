// Type names and casts.
#include <algorithm>
#include <array>

#include "expression/collations.h"
#include "expression/try_cast.h"
#include "sql/bind/binder.h"
#include "types/rows/composite.h"
#include "vector/nested.h"

namespace tenon::sql {
namespace {

// PostgreSQL's types that Tenon lacks, which deserve another answer than a misspelt one.
constexpr auto kOtherTypes = std::to_array<std::string_view>(
    {"bit",          "varbit",         "xml",           "macaddr",        "macaddr8",       "point",
     "line",         "lseg",           "box",           "path",           "polygon",        "circle",
     "tsvector",     "tsquery",        "pg_lsn",        "serial",         "bigserial",      "smallserial",
     "serial2",      "serial4",        "serial8",       "int4range",      "int8range",      "numrange",
     "tsrange",      "tstzrange",      "daterange",     "int4multirange", "int8multirange", "nummultirange",
     "tsmultirange", "tstzmultirange", "datemultirange"});

std::vector<int> modifiers_of(const PgQuery__TypeName& type) {
  std::vector<int> modifiers;
  for (const Ast* node : PG_LIST(type, typmods)) {
    if (node->node_case != PG_NODE(A_CONST) || node->a_const->val_case != PG_QUERY__A__CONST__VAL_IVAL) {
      throw Error(SqlState::kSyntaxError, "type modifiers must be whole numbers");
    }
    modifiers.push_back(node->a_const->ival->ival);
  }
  return modifiers;
}

// The token pass writes try_cast(x AS type) as CAST(try_cast(x) AS type).
const Ast* tried_operand(Binder& binder, const Ast& operand) {
  if (operand.node_case != PG_NODE(FUNC_CALL)) return nullptr;
  const PgQuery__FuncCall& call = *operand.func_call;
  const bool is_marker = binder.names(PG_LIST(call, funcname)).back() == "try_cast" && call.n_args == 1 &&
                         call.agg_distinct == 0 && call.n_agg_order == 0 && call.func_variadic == 0;
  return is_marker ? call.args[0] : nullptr;
}

// The type of the rows of a table or a view.
std::optional<Type> find_row_type(Binder& binder, const QualifiedName& name) {
  FoundRelation relation;
  try {
    relation = binder.options.relations.find(as_first_read(binder, name), *binder.search_path, binder.stored_view);
  } catch (const Error& error) {
    if (error.state() != SqlState::kUndefinedTable) throw;
    return std::nullopt;
  }
  if (binder.reads != nullptr && binder.stored_expression == nullptr) binder.reads->push_back(relation.name);
  if (relation.view) {
    const Table rows = bind_view(binder, relation);
    return make_composite_type(relation.name.name, Type::row_of(binder.plan.columns.types(rows.ids), rows.names));
  }
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const Column& column : relation.table->describe().columns) {
    types.push_back(column.type);
    names.push_back(column.name);
  }
  return make_composite_type(relation.name.name, Type::row_of(std::move(types), std::move(names)));
}

std::optional<Type> find_named_type(Binder& binder, const QualifiedName& name, const std::vector<int>& modifiers) {
  const bool may_be_built_in = name.schema.empty() || name.schema == "pg_catalog";
  if (std::optional<Type> found = may_be_built_in ? type_from_name(name.name, modifiers) : std::nullopt) return found;
  std::optional<Type> declared = binder.options.relations.find_type(name, *binder.search_path, binder.stored_view);
  if (declared && declared->id == TypeId::kCollatedText) declared.reset();
  if (!declared && name.schema != "pg_catalog") declared = find_row_type(binder, name);
  if (declared && !modifiers.empty())
    throw Error(SqlState::kSyntaxError, "type modifier is not allowed for type \"{}\"", name.name);
  if (declared || !name.name.starts_with('_') || name.name.starts_with("__")) return declared;
  const std::optional<Type> element = find_named_type(binder, {name.schema, name.name.substr(1)}, modifiers);
  return element ? std::optional(Type::array_of(*element)) : std::nullopt;
}

// Any row is a record already.
ExprPtr cast_to_record(Binder& binder, Level& level, const PgQuery__TypeCast& cast) {
  ExprPtr expr = bind_expression(binder, level, *cast.arg);
  if (expr->is_constant() && expr->value == Value::null(TypeId::kUnknown) && cast.type_name->n_array_bounds == 0)
    return expression::make_constant(Value::null(Type::row_of({})));
  refuse((cast.type_name->n_array_bounds > 0 ? expr->type.element_type() : expr->type).id != TypeId::kRow,
         "input of anonymous composite types");
  return expr;
}

}  // namespace

Type bind_type(Binder& binder, const PgQuery__TypeName& type) {
  return located(type.location, [&] {
    refuse(type.setof != 0 || type.pct_type != 0, "SETOF or %TYPE");
    const std::string name = binder.names(PG_LIST(type, names)).back();
    if (const std::optional<Type> found =
            find_named_type(binder, binder.qualified(binder.names(PG_LIST(type, names))), modifiers_of(type))) {
      return type.n_array_bounds > 0 ? Type::array_of(*found) : *found;
    }
    refuse(std::find(kOtherTypes.begin(), kOtherTypes.end(), name) != kOtherTypes.end(), fmt::format("type {}", name));
    refuse(name == "record", "type record here");
    throw Error(SqlState::kUndefinedObject, "type \"{}\" does not exist", name);
  });
}

Type bind_field_list(Binder& binder, NodeList definitions) {
  std::vector<Type> types;
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Ast* node : definitions) {
    const PgQuery__ColumnDef& field = *node->column_def;
    refuse(field.coll_clause != nullptr, "COLLATE on a field");
    if (!seen.insert(names.emplace_back(binder.name(field.colname))).second)
      throw Error(SqlState::kDuplicateColumn, "column \"{}\" specified more than once", names.back());
    types.push_back(bind_type(binder, *field.type_name));
  }
  return Type::row_of(std::move(types), std::move(names));
}

ExprPtr bind_cast(Binder& binder, Level& level, const PgQuery__TypeCast& cast) {
  const PgQuery__TypeName& name = *cast.type_name;
  if (binder.names(PG_LIST(name, names)).back() == "record") return cast_to_record(binder, level, cast);
  const Ast* tried = tried_operand(binder, *cast.arg);
  const Ast& operand = tried != nullptr ? *tried : *cast.arg;
  const Type type = bind_type(binder, name);
  const ExprPtr expr = operand.node_case == PG_NODE(A_ARRAY_EXPR) && name.n_array_bounds > 0 && tried == nullptr
                           ? bind_array(binder, level, *operand.a_array_expr, type)
                           : bind_expression(binder, level, operand);
  return located(location_of(operand), [&] {
    const Type wanted = name.n_typmods > 0                     ? type
                        : type.id == TypeId::kArray            ? expression::array_type_as(*expr, type.element_type())
                        : type.is_basic() || type.is_numeric() ? expression::type_as(*expr, type.id)
                                                               : type;
    const ExprPtr typed =
        tried != nullptr ? expression::make_try_cast(expr, wanted, binder.context) : binder.cast(expr, wanted);
    // Only a column needs to remember that its times are rounded.
    if (wanted.operations().spelled != nullptr) return binder.cast(typed, wanted.id);
    return binder.file_columns.as_cast(expression::inherit_collation(typed, {expr}));
  });
}

}  // namespace tenon::sql
