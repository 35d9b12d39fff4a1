// Aggregates and window functions in a server's SQL. They throw NoForm.
#pragma once

#include "planner/federation/expression_writer.h"

namespace tenon::planner::federation {

// What the form of an aggregate is given.
struct Fold {
  const expression::BoundAggregate& function;
  ExpressionWriter& writer;
  std::vector<std::string> conditions;  // on its rows
  bool distinct = false;
  std::span<const plan::SortKey> order;
  std::string over;  // of a window function

  // Of the last argument, which is the only one of most.
  [[nodiscard]] Type type() const { return function.args.back()->type; }
  [[nodiscard]] std::string arg() const;
  // One of the server's aggregates of one value, with the DISTINCT, FILTER or OVER of the call.
  [[nodiscard]] std::string apply(std::string_view name, const std::string& value) const;
  // For any other: `call` on the rows that meet the conditions, and `more` if that is given.
  [[nodiscard]] std::string filtered(const std::string& call, const std::string& more = "") const;
  [[nodiscard]] std::string order_by() const;
  void require(bool condition) const;
};

// `only` is a further condition on the rows, or empty.
[[nodiscard]] Term write_aggregate(const plan::AggregateCall& call, const std::string& only, ExpressionWriter writer);
[[nodiscard]] Term write_window_call(const plan::Window& window, const plan::WindowCall& call, ExpressionWriter writer);

// Whether a second run gives the same values, though the rows come in another order.
[[nodiscard]] bool is_repeatable(const expression::BoundAggregate& function);
[[nodiscard]] bool is_repeatable(const plan::WindowCall& call);

}  // namespace tenon::planner::federation
