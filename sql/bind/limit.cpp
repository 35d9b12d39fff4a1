// OFFSET and LIMIT.
#include "expression/evaluate.h"
#include "expression/kernels.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

// A bigint that fails if it is negative. NULL if there is no such clause.
ExprPtr bind_row_count(Binder& binder, Level& level, const Ast* node, std::string_view clause, SqlState if_negative) {
  if (node == nullptr) return expression::make_constant(Value::null(TypeId::kBigint));
  level.enter_clause(clause);
  const ExprPtr count = bind_expression(binder, level, *node);
  if (cast_context(count->type, TypeId::kBigint) > CastContext::kAssignment) {
    throw Error(SqlState::kDatatypeMismatch, "argument of {} must be type bigint, not type {}", clause,
                count->type.base_name())
        .at(location_of(*node));
  }
  const auto checked = [=](int64_t value) {
    if (value < 0) throw Error(if_negative, "{} must not be negative", clause);
    return value;
  };
  const expression::Function function{
      ascii_lower(clause), expression::row_kernel<int64_t, int64_t>(checked), {}, binder.context};
  return expression::make_call(std::make_shared<expression::Function>(function), TypeId::kBigint,
                               {located(location_of(*node), [&] { return binder.cast(count, TypeId::kBigint); })});
}

std::optional<uint64_t> value_of_count(const Binder& binder, const ExprPtr& count) {
  if (binder.options.parameter_types != nullptr && !count->is_constant()) return std::nullopt;
  const Value value = expression::evaluate_constant(*count);
  return value.is_null() ? std::nullopt : std::optional(value.get<int64_t>());
}

// For counts that a subquery or an outer query gives: the rows are numbered, and those in between are kept.
NodePtr limit_by_numbers(Binder& binder, Level& level, NodePtr node, const std::vector<plan::SortKey>& order,
                         const ExprPtr& count, const ExprPtr& offset, bool with_ties) {
  refuse(count->is_volatile || offset->is_volatile, "a volatile value beside a subquery in LIMIT or OFFSET");
  const ExprPtr zero = expression::make_constant(Value::bigint(0));
  plan::Window window{.order = order};
  const auto add_number = [&](plan::WindowFunction kind, const char* name) {
    return binder.ref(
        window.calls
            .emplace_back(plan::WindowCall{binder.add_column(TypeId::kBigint, name), kind, {name, {}, TypeId::kBigint}})
            .id);
  };
  const ExprPtr number = add_number(plan::WindowFunction::kRowNumber, "row_number");
  const ExprPtr rank = with_ties ? add_number(plan::WindowFunction::kRank, "rank") : number;
  const ExprPtr skipped = expression::make_coalesce({offset, zero});
  const ExprPtr is_within = expression::make_and(
      {binder.call(">", {count, zero}), binder.call("<=", {binder.call("-", {rank, skipped}), count})});
  const ExprPtr is_kept = expression::make_and(
      {binder.call(">", {number, skipped}), expression::make_or({expression::make_is_null(count), is_within})});
  return filter_with_subqueries(level, plan::make_node(std::move(window), std::move(node)), is_kept);
}

}  // namespace

NodePtr sorted_and_limited(Binder& binder, Level& level, const PgQuery__SelectStmt& select, NodePtr node,
                           std::vector<plan::SortKey> order) {
  Level own{.outer = &level};
  const ExprPtr count = bind_row_count(binder, own, select.limit_count, "LIMIT", SqlState::kInvalidRowCountInLimit);
  const ExprPtr offset = bind_row_count(binder, own, select.limit_offset, "OFFSET", SqlState::kInvalidRowCountInOffset);
  const bool with_ties = select.limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES;
  plan::Limit limit;
  if (plan::reads_only(count, {}) && plan::reads_only(offset, {})) {
    limit = {value_of_count(binder, count), value_of_count(binder, offset).value_or(0)};
    if (with_ties) limit.ties = order;
  } else {
    node = limit_by_numbers(binder, own, std::move(node), order, count, offset, with_ties);
  }
  if (!order.empty()) node = plan::make_node(plan::Sort{std::move(order)}, std::move(node));
  if (limit.count || limit.offset > 0) node = plan::make_node(std::move(limit), std::move(node));
  return node;
}

}  // namespace tenon::sql
