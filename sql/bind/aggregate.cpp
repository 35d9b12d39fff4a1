// Calls of aggregates and of grouping(). Each belongs to the innermost query whose columns it reads, in its subqueries
// too.
#include <utility>

#include "expression/rows/rows.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

bool same_call(const plan::AggregateCall& a, const plan::AggregateCall& b) {
  return a.function.name == b.function.name && a.distinct == b.distinct &&
         plan::same_exprs(a.function.args, b.function.args) && plan::same_exprs({a.filter}, {b.filter}) &&
         plan::same_keys(a.order, b.order);
}

bool has_any_column(const Level& level, const plan::ColumnSet& read) {
  const auto meets = [&](const plan::ColumnSet& own) {
    return std::ranges::any_of(read, [&](ColumnId id) { return own.contains(id); });
  };
  // Only a SELECT lists its columns. An ON or a LATERAL item has just a scope.
  return level.from_columns.empty() && level.scope != nullptr ? meets(level.scope->column_ids())
                                                              : meets(level.from_columns);
}

bool has_any_result(const Level& level, const plan::ColumnSet& read) {
  const auto is_read = [&](const auto& call) { return read.contains(call.id); };
  return std::ranges::any_of(level.aggregates, is_read) || std::ranges::any_of(level.groupings, is_read);
}

// The binding of one call's arguments. They are evaluated before anything around the call, so no guard holds for them.
class CallArguments {
 public:
  explicit CallArguments(Level& level)
      : level_(level),
        first_prerequisite_(level.prerequisites.size()),
        no_aggregates_in_(std::exchange(level.no_aggregates_in, "an aggregate's arguments")),
        no_windows_in_(std::exchange(level.no_windows_in, "an aggregate's arguments")),
        guards_(std::exchange(level.guards, {})) {}

  // Finds the query that the call belongs to, and moves the arguments' subqueries there. `what` names such calls.
  Level& finish(const Exprs& args, std::string_view what) {
    level_.no_aggregates_in = no_aggregates_in_;
    level_.no_windows_in = no_windows_in_;
    level_.guards = std::move(guards_);
    plan::ColumnSet read = plan::free_columns(plan::Node{plan::Filter{args}});
    const auto subqueries = std::span(level_.prerequisites).subspan(first_prerequisite_);
    for (const Prerequisite& each : subqueries) read.merge(plan::free_columns(*each.node));

    Level* owner = &level_;
    for (Level* at = &level_; at != nullptr; at = at->outer) {
      if (at != &level_ && has_any_result(*at, read))
        throw Error(SqlState::kGroupingError, "aggregate function calls cannot be nested");
      if (!has_any_column(*at, read)) continue;
      owner = at;
      break;
    }
    if (!owner->no_aggregates_in.empty())
      throw Error(SqlState::kGroupingError, "{} are not allowed in {}", what, owner->no_aggregates_in);
    if (owner != &level_) {
      std::ranges::move(subqueries, std::back_inserter(owner->prerequisites));
      level_.prerequisites.resize(first_prerequisite_);
    }
    return *owner;
  }

 private:
  Level& level_;
  size_t first_prerequisite_;
  std::string_view no_aggregates_in_;
  std::string_view no_windows_in_;
  std::vector<Guard> guards_;
};

plan::AggregateCall bind_aggregate_parts(Binder& binder, Level& level, const PgQuery__FuncCall& call,
                                         const std::string& name) {
  plan::AggregateCall bound{.distinct = call.agg_distinct != 0};
  if (call.agg_filter != nullptr) {
    bound.filter = as_condition(binder, bind_expression(binder, level, *call.agg_filter), "FILTER");
    level.guards.push_back({bound.filter, Guard::Test::kTrue});
  }
  Exprs args = bind_expressions(binder, level, PG_LIST(call, args));
  bound.order = bind_sort_keys(binder, level, PG_LIST(call, agg_order));
  for (const plan::SortKey& key : bound.order) {
    const auto is_key = [&](const ExprPtr& arg) {
      return expression::same(*binder.file_columns.for_order(arg), *key.expr);
    };
    if (bound.distinct && std::none_of(args.begin(), args.end(), is_key)) {
      throw Error(SqlState::kInvalidColumnReference,
                  "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
    }
    if (call.agg_within_group != 0) args.push_back(key.expr);
  }
  for (const ExprPtr& arg : bound.distinct ? args : Exprs()) expression::require_comparable(arg->type);
  bound.function = binder.call_aggregate(name, args);
  return bound;
}

ExprPtr add_aggregate(Binder& binder, Level& owner, plan::AggregateCall call) {
  for (const plan::AggregateCall& known : owner.aggregates) {
    if (same_call(known, call)) return binder.ref(known.id);
  }
  call.id = add_result(binder, call.function);
  return binder.ref(owner.aggregates.emplace_back(std::move(call)).id);
}

// Whether a row's keys come before `values`, or, if `with_peers`, equal them.
ExprPtr precedes(Binder& binder, std::span<const plan::SortKey> keys, std::span<const ExprPtr> values,
                 bool with_peers) {
  using namespace expression;
  ExprPtr test = make_constant(Value::boolean(with_peers));
  for (size_t i = keys.size(); i-- > 0;) {
    const auto& [key, direction] = keys[i];
    const ExprPtr by_null =
        make_and({make_is_null(key, !direction.nulls_first), make_is_null(values[i], direction.nulls_first)});
    test = make_or({by_null, binder.call(direction.descending ? ">" : "<", {key, values[i]}),
                    make_and({make_comparison(kNotDistinct, key, values[i], binder.context), test})});
  }
  return test;
}

}  // namespace

ColumnId add_result(Binder& binder, const expression::BoundAggregate& function) {
  const bool picks_value = !function.args.empty() && function.result == function.args[0]->type &&
                           function.result.id == TypeId::kText && function.name != "string_agg";
  return picks_value ? binder.add_copy(function.args[0], function.name)
                     : binder.add_column(function.result, function.name);
}

ExprPtr bind_aggregate(Binder& binder, Level& level, const PgQuery__FuncCall& call, const std::string& name,
                       expression::FunctionKind kind) {
  if ((kind == expression::FunctionKind::kOrderedSetAggregate) != (call.agg_within_group != 0)) {
    throw Error(SqlState::kWrongObjectType, "WITHIN GROUP {} for aggregate {}",
                call.agg_within_group != 0 ? "is not allowed" : "is required", name);
  }
  if (name == "count" && call.n_args == 0 && call.agg_star == 0) {
    throw Error(SqlState::kWrongObjectType, "count(*) must be used to call a parameterless aggregate function");
  }
  CallArguments arguments(level);
  plan::AggregateCall bound = bind_aggregate_parts(binder, level, call, name);
  Exprs read = bound.function.args;
  if (bound.filter) read.push_back(bound.filter);
  for (const plan::SortKey& key : bound.order) read.push_back(key.expr);
  return add_aggregate(binder, arguments.finish(read, "aggregate functions"), std::move(bound));
}

// Each is a matter of counting the rows that would come before the given one.
ExprPtr bind_hypothetical(Binder& binder, Level& level, const PgQuery__FuncCall& call, const std::string& name) {
  const bool is_known = name.ends_with("rank") || name == "cume_dist";
  if (!is_known || call.n_args != call.n_agg_order) {
    throw Error(SqlState::kUndefinedFunction, "function {} does not take these arguments WITHIN GROUP", name)
        .hint("Give rank, dense_rank, percent_rank or cume_dist one value for each key of its ORDER BY.");
  }
  CallArguments arguments(level);
  const ExprPtr filter = call.agg_filter == nullptr
                             ? expression::make_and({})
                             : as_condition(binder, bind_expression(binder, level, *call.agg_filter), "FILTER");
  Exprs values = bind_expressions(binder, level, PG_LIST(call, args));
  std::vector<plan::SortKey> keys = bind_sort_keys(binder, level, PG_LIST(call, agg_order));
  Exprs read{filter};
  for (size_t i = 0; i < keys.size(); ++i) {
    values[i] = expression::to_common_type({keys[i].expr, values[i]}, "WITHIN GROUP", binder.context)[1];
    read.push_back(keys[i].expr = evaluated_once(binder, level, keys[i].expr));
  }
  Level& owner = arguments.finish(read, "aggregate functions");
  const auto count = [&](const ExprPtr& condition, const Exprs& distinct) {
    return add_aggregate(binder, owner,
                         {.function = expression::call_aggregate("count", distinct, binder.context),
                          .distinct = !distinct.empty(),
                          .filter = expression::make_and({filter, condition})});
  };
  const Exprs distinct = name == "dense_rank"
                             ? Exprs{expression::make_row(Exprs(read.begin() + 1, read.end()), {}, binder.context)}
                             : Exprs();
  const ExprPtr before = count(precedes(binder, keys, values, name == "cume_dist"), distinct);
  const ExprPtr one = expression::make_constant(Value::bigint(1));
  if (name == "rank" || name == "dense_rank") return binder.call("+", {before, one});
  const ExprPtr all = binder.cast(count(expression::make_and({}), {}), TypeId::kDouble);
  if (name == "percent_rank") return binder.call("/", {before, binder.call("greatest", {all, one})});
  return binder.call("/", {binder.call("+", {before, one}), binder.call("+", {all, one})});
}

ExprPtr bind_grouping_call(Binder& binder, Level& level, const PgQuery__GroupingFunc& call) {
  constexpr size_t kMaxArguments = 31;
  if (call.n_args > kMaxArguments) throw Error(SqlState::kProgramLimitExceeded, "GROUPING takes at most 31 arguments");
  CallArguments arguments(level);
  Exprs args = bind_expressions(binder, level, PG_LIST(call, args));
  for (ExprPtr& arg : args) arg = expression::resolve_unknown(arg, binder.context);
  Level& owner = arguments.finish(args, "grouping operations");
  for (const GroupingCall& known : owner.groupings) {
    if (plan::same_exprs(args, known.args)) return binder.ref(known.id);
  }
  owner.groupings.push_back({binder.add_column(TypeId::kInteger, "grouping"), std::move(args)});
  return binder.ref(owner.groupings.back().id);
}

}  // namespace tenon::sql
