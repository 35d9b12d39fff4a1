// The general way to undo a lateral join, after Neumann and Kemper's "Unnesting Arbitrary Queries".
//
// The domain is the distinct values that the left side gives to the columns that the right side reads. It is pushed
// down the right side until nothing below reads them, so that the right side gives its rows for every value at once.
#pragma once

#include "planner/passes.h"

namespace tenon::planner {

class Domain {
 public:
  // `left`, or a part of it, becomes a shared plan's reader if the domain has to be computed from it. If `guard` is one
  // of the outer columns, the domain holds only the values of rows where that is true.
  Domain(NodePtr& left, const ColumnSet& outer_columns, const ExprPtr& guard, ColumnTable& columns);

  // Returns the columns of `node` that then hold the outer values. An Aggregate with no keys at the top gives no row
  // for a value that has no input rows if `may_lose_empty_groups`.
  [[nodiscard]] ColumnIds push_into(NodePtr& node, bool may_lose_empty_groups = false);
  // The domain's rows. Sets `held` to their columns.
  [[nodiscard]] NodePtr read_values(ColumnIds& held);
  // That `held` are the left row's values.
  [[nodiscard]] Exprs matches_left(const ColumnIds& held) const { return same_values(outer_, held); }

 private:
  [[nodiscard]] bool is_read_by(const Node& node) const;
  [[nodiscard]] Exprs same_values(const ColumnIds& first, const ColumnIds& second) const;
  [[nodiscard]] ColumnIds new_columns() const;
  [[nodiscard]] Substitution held_in(const ColumnIds& held) const;
  [[nodiscard]] NodePtr& find_source(Exprs& values) const;
  void rewrite_own(Node& node, const ColumnIds& held) const;

  [[nodiscard]] std::optional<ColumnIds> take_from_equalities(NodePtr& node);
  [[nodiscard]] ColumnIds push_into_aggregate(NodePtr& node, bool may_lose_empty_groups);
  [[nodiscard]] ColumnIds add_seed_groups(NodePtr& node, const ColumnIds& grouped);
  [[nodiscard]] ColumnIds push_into_limit(NodePtr& node);
  [[nodiscard]] ColumnIds push_into_union(Node& node);
  [[nodiscard]] ColumnIds push_into_recursion(Node& node);
  [[nodiscard]] ColumnIds push_into_join(NodePtr& node);

  NodePtr& left_;
  ColumnSet outer_set_;
  ColumnIds outer_;
  std::optional<ColumnId> guard_;
  ColumnTable& columns_;
  bool is_below_risk_ = false;  // a node above could fail on a row that no outer value asks for
};

}  // namespace tenon::planner
