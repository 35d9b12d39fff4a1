// Calls of functions.
#include <utility>

#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using expression::FunctionKind;

// PostgreSQL's functions on what Tenon lacks, which deserve another answer than a misspelt name.
bool is_missing_function(std::string_view name) {
  constexpr std::array<std::string_view, 7> kParts{"array", "xml", "pg_", "tsvector", "tsquery", "range", "_privilege"};
  return std::any_of(kParts.begin(), kParts.end(),
                     [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

// These are not volatile, and are mostly folded to constants, but give another value in another statement or session.
bool reads_its_statement(std::string_view name, size_t argument_count) {
  constexpr std::array<std::string_view, 5> kNames{"now", "statement_timestamp", "transaction_timestamp",
                                                   "current_schema", "version"};
  return std::ranges::count(kNames, name) > 0 || (name == "age" && argument_count == 1);
}

}  // namespace

std::string function_name(Binder& binder, const PgQuery__FuncCall& call) {
  const QualifiedName written = binder.qualified(binder.names(PG_LIST(call, funcname)));
  if (!written.schema.empty() &&
      written.schema != (written.name == "_pg_expandarray" ? "information_schema" : "pg_catalog")) {
    throw Error(SqlState::kUndefinedFunction, "function {} does not exist", written.to_string());
  }
  return ascii_lower(written.name);
}

Exprs bind_arguments(Binder& binder, Level& level, const PgQuery__FuncCall& call, expression::CallForm& form) {
  Exprs args;
  for (const Ast* arg : PG_LIST(call, args)) {
    const bool is_named = arg->node_case == PG_NODE(NAMED_ARG_EXPR);
    if (is_named) {
      std::string name = binder.name(arg->named_arg_expr->name);
      if (std::ranges::count(form.names, name) > 0)
        throw Error(SqlState::kSyntaxError, "argument name \"{}\" used more than once", name);
      form.names.push_back(std::move(name));
    } else if (!form.names.empty()) {
      throw Error(SqlState::kSyntaxError, "positional argument cannot follow named argument");
    }
    args.push_back(bind_expression(binder, level, is_named ? *arg->named_arg_expr->arg : *arg));
  }
  form.is_variadic = call.func_variadic != 0;
  refuse(form.is_variadic && !form.names.empty(), "VARIADIC with named arguments");
  return args;
}

ExprPtr bind_call(Binder& binder, Level& level, const PgQuery__FuncCall& call) {
  if (const QualifiedName written = binder.qualified(binder.names(PG_LIST(call, funcname)));
      written.schema == "tenon") {
    if (ExprPtr converted = bind_odbc_conversion(binder, level, call, ascii_lower(written.name))) return converted;
  }
  const std::string name = function_name(binder, call);
  if (gives_rows(name)) return bind_set_call(binder, level, call, name);
  const expression::Entry* entry = expression::Registry::instance().find(name);
  const bool is_scalar = entry != nullptr && entry->kind == FunctionKind::kScalar;
  refuse(call.func_variadic != 0 && !is_scalar, "VARIADIC in a call of " + name);
  if (call.over != nullptr) return bind_window_call(binder, level, call, name);
  if (is_window_function(name) && call.agg_within_group != 0) return bind_hypothetical(binder, level, call, name);
  if (is_window_function(name))
    throw Error(SqlState::kWrongObjectType, "window function {} requires an OVER clause", name);
  if (entry != nullptr && !is_scalar) return bind_aggregate(binder, level, call, name, entry->kind);

  if (ExprPtr value = bind_sequence_call(binder, level, call, name)) return value;

  expression::CallForm form;
  const Exprs args = bind_arguments(binder, level, call, form);
  refuse(entry == nullptr && !form.names.empty(), "a named argument of " + name);
  const bool as_aggregate =
      call.agg_star != 0 || call.agg_distinct != 0 || call.n_agg_order > 0 || call.agg_filter != nullptr;
  // A field's name can be called, as a function of its row.
  if (ExprPtr field =
          entry == nullptr && args.size() == 1 && !as_aggregate ? find_field(binder, args[0], name) : nullptr)
    return field;
  ExprPtr of_system = entry == nullptr ? binder.call_system(name, args) : nullptr;
  refuse(entry == nullptr && !of_system && is_missing_function(name), "function " + name);
  const std::optional<Type> type = entry == nullptr && args.size() == 1 ? type_from_name(name) : std::nullopt;
  if (as_aggregate && (entry != nullptr || type || of_system)) {
    throw Error(SqlState::kWrongObjectType, "{} is not an aggregate function", name);
  }
  if (of_system && name == "set_config") {
    binder.has_side_effects = binder.changes_settings = true;
    ++binder.volatile_calls;
  }
  if (of_system) return of_system;
  if (type)
    return binder.file_columns.as_cast(
        binder.cast(args[0], type->id == TypeId::kVector ? *type : expression::type_as(*args[0], type->id)));
  ExprPtr result = binder.call(name, args, form);
  binder.volatile_calls += result->is_volatile ? 1 : 0;
  if (result->is_volatile || reads_its_statement(name, args.size())) note_unsteady_value(binder);
  return result;
}

ExprPtr as_key(Binder& binder, const ExprPtr& key) {
  expression::require_comparable(key->type);
  return expression::resolve_unknown(key, binder.context);
}

Direction bind_direction(Binder& binder, const PgQuery__SortBy& sort) {
  bool descending = sort.sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
  if (sort.n_use_op > 0) {
    const std::string op = binder.names(PG_LIST(sort, use_op)).back();
    refuse(op != "<" && op != ">", fmt::format("ORDER BY … USING {}", op));
    descending = op == ">";
  }
  const bool stated = sort.sortby_nulls != PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT;
  return {descending, stated ? sort.sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST : descending};
}

std::vector<plan::SortKey> bind_sort_keys(Binder& binder, Level& level, NodeList nodes) {
  std::vector<plan::SortKey> keys;
  for (const Ast* node : nodes) {
    const ExprPtr key = bind_expression(binder, level, *node->sort_by->node);
    keys.push_back({as_key(binder, binder.file_columns.for_order(key)), bind_direction(binder, *node->sort_by)});
  }
  return keys;
}

plan::Series bind_series(Binder& binder, Exprs args) {
  const auto mismatch = [] {
    return Error(SqlState::kUndefinedFunction, "function generate_series does not take these arguments")
        .hint("Give a start, a stop and perhaps a step: exact numbers, or two timestamps and an interval.");
  };
  if (args.size() != 2 && args.size() != 3) throw mismatch();
  const bool stepped = args.size() == 3;
  if (!stepped) args.push_back(expression::make_constant(Value::integer(1)));
  std::optional<Type> type = expression::find_common_type({args[0], args[1]});
  if (type && type->id == TypeId::kDate) type = TypeId::kTimestampTz;
  const bool of_times = type && (type->id == TypeId::kTimestamp || type->id == TypeId::kTimestampTz);
  if (!of_times) type = expression::find_common_type(args);
  if (!type || (of_times ? !stepped : !type->is_any_number() || type->is_float())) throw mismatch();
  if (type->id == TypeId::kSmallint) type = TypeId::kInteger;
  // One more digit, for the step that passes the stop.
  if (type->id == TypeId::kNumeric)
    type = Type::numeric(std::min(type->precision + 1, Type::kMaxPrecision), type->scale);
  plan::Series series{binder.add_column(*type, "generate_series"), binder.cast(args[0], *type),
                      binder.cast(args[1], *type), binder.cast(args[2], of_times ? TypeId::kInterval : *type)};
  if (!type->is_integer()) series.next = binder.cast(binder.call("+", {binder.ref(series.id), series.step}), *type);
  return series;
}

}  // namespace tenon::sql
