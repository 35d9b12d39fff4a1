// Calls of functions.
#include <utility>

#include "expression/arrays.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using expression::FunctionKind;

// PostgreSQL's functions on what Tenon lacks, which deserve another answer than a misspelt name.
bool is_missing_function(std::string_view name) {
  constexpr std::array<std::string_view, 12> kParts{"array",        "json",    "xml",        "pg_",
                                                    "tsvector",     "tsquery", "range",      "_to_table",
                                                    "regexp_match", "unnest",  "_privilege", "nextval"};
  return std::any_of(kParts.begin(), kParts.end(),
                     [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

// These are not volatile, and are mostly folded to constants, but give another value in another statement or session.
bool reads_its_statement(std::string_view name, size_t argument_count) {
  constexpr std::array<std::string_view, 5> kNames{"now", "statement_timestamp", "transaction_timestamp",
                                                   "current_schema", "version"};
  return std::ranges::count(kNames, name) > 0 || (name == "age" && argument_count == 1);
}

// The one function that is usually called with named arguments.
Exprs bind_interval_parts(Binder& binder, Level& level, const PgQuery__FuncCall& call) {
  constexpr std::array<std::string_view, 7> kNames{"years", "months", "weeks", "days", "hours", "mins", "secs"};
  Exprs parts;
  bool after_named = false;
  for (const Ast* arg : PG_LIST(call, args)) {
    const bool named = arg->node_case == PG_NODE(NAMED_ARG_EXPR);
    if (std::exchange(after_named, named) && !named)
      throw Error(SqlState::kSyntaxError, "positional argument cannot follow named argument");
    const std::string name = named ? binder.name(arg->named_arg_expr->name) : "";
    const size_t position = named ? std::find(kNames.begin(), kNames.end(), name) - kNames.begin() : parts.size();
    parts.resize(std::max(parts.size(), position + 1));
    if (named && position == kNames.size())
      throw Error(SqlState::kUndefinedFunction, "make_interval has no argument \"{}\"", name);
    if (parts[position]) throw Error(SqlState::kSyntaxError, "argument name \"{}\" used more than once", name);
    parts[position] = bind_expression(binder, level, named ? *arg->named_arg_expr->arg : *arg);
  }
  std::replace(parts.begin(), parts.end(), ExprPtr(), expression::make_constant(Value::integer(0)));
  return parts;
}

ExprPtr bind_series_in_targets(Binder& binder, Level& level, Exprs args) {
  refuse(!level.no_windows_in.empty(), fmt::format("generate_series in {}", level.no_windows_in));
  refuse(std::ranges::any_of(level.guards, &Guard::is_promised), "generate_series in CASE or COALESCE");
  refuse(std::exchange(level.has_series, true), "more than one function that gives rows in a select list");
  plan::Series series = bind_series(binder, std::move(args));
  const ColumnId id = series.id;
  level.prerequisites.push_back({{id}, plan::make_node(std::move(series))});
  return binder.ref(id);
}

}  // namespace

ExprPtr bind_call(Binder& binder, Level& level, const PgQuery__FuncCall& call) {
  const QualifiedName written = binder.qualified(binder.names(PG_LIST(call, funcname)));
  const std::string name = ascii_lower(written.name);
  if (is_array_expansion(written)) {
    refuse(name == "pg_options_to_table", "pg_options_to_table outside FROM");
    const std::vector<NamedExpr> columns = bind_array_expansion(binder, level, call);
    if (columns.size() == 2) return columns[0].expr;
    const Exprs fields{columns[0].expr, columns[1].expr};
    return expression::make_row(Type::row_of(types_of(fields), {"x", "n"}), fields, binder.context);
  }
  if (written.schema == "tenon") {
    if (ExprPtr converted = bind_odbc_conversion(binder, level, call, name)) return converted;
  }
  if (!written.schema.empty() && written.schema != "pg_catalog") {
    throw Error(SqlState::kUndefinedFunction, "function {} does not exist", written.to_string());
  }
  refuse(call.func_variadic != 0, "VARIADIC");
  if (call.over != nullptr) return bind_window_call(binder, level, call, name);
  refuse(is_window_function(name) && call.agg_within_group != 0, fmt::format("{} WITHIN GROUP", name));
  if (is_window_function(name))
    throw Error(SqlState::kWrongObjectType, "window function {} requires an OVER clause", name);
  const expression::Entry* entry = expression::Registry::instance().find(name);
  if (entry != nullptr && entry->kind != FunctionKind::kScalar)
    return bind_aggregate(binder, level, call, name, entry->kind);

  Exprs args = name == "make_interval" ? bind_interval_parts(binder, level, call)
                                       : bind_expressions(binder, level, PG_LIST(call, args));
  const bool as_aggregate =
      call.agg_star != 0 || call.agg_distinct != 0 || call.n_agg_order > 0 || call.agg_filter != nullptr;
  ExprPtr of_system = entry == nullptr ? binder.call_system(name, args) : nullptr;
  refuse(entry == nullptr && !of_system && is_missing_function(name), "function " + name);
  const std::optional<Type> type = entry == nullptr && args.size() == 1 ? type_from_name(name) : std::nullopt;
  if (as_aggregate && (entry != nullptr || type || of_system || name == "generate_series")) {
    throw Error(SqlState::kWrongObjectType, "{} is not an aggregate function", name);
  }
  if (of_system) return of_system;
  if (name == "generate_series") return bind_series_in_targets(binder, level, std::move(args));
  if (type) return binder.cast(args[0], type->id == TypeId::kVector ? *type : expression::type_as(*args[0], type->id));
  ExprPtr result = binder.call(name, args);
  binder.volatile_calls += result->is_volatile ? 1 : 0;
  if (result->is_volatile || reads_its_statement(name, args.size())) note_unsteady_value(binder);
  return result;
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
    keys.push_back({expression::resolve_unknown(key, binder.context), bind_direction(binder, *node->sort_by)});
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
  if (!type || (of_times ? !stepped : !type->is_number() || type->is_float())) throw mismatch();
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
