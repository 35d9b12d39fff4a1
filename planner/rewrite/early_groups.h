// The rows are grouped by all that the operators above them read, apart from what is only added up. Each group then
// stands for its rows in those operators, and the last Aggregate adds up the groups' totals and counts.
#pragma once

#include "planner/passes.h"

namespace tenon::planner {

[[nodiscard]] bool ignores_repeats(const AggregateCall& call);

// A subtree that lies only under operators which treat equal rows alike, and the way down to it.
struct GroupableInput {
  NodePtr* place = nullptr;
  std::vector<Node*> path;
  bool is_padded = false;  // an outer join may give NULLs in place of its columns
};
// From `top` down. `visit` says whether to look below an input.
void for_each_groupable(NodePtr& top, const std::function<bool(const GroupableInput&)>& visit);

struct GroupingRules {
  // Whether the expression can be computed for any row, as also for those that a join then drops.
  std::function<bool(const ExprPtr&)> is_sure;
  bool runs_in_tenon = false;
};

// An Aggregate for one input, and what the operators above it then become.
class EarlyGrouping {
 public:
  // `top` is an Aggregate, or a join whose right side is the input and is only tested. Nothing if it cannot be done.
  [[nodiscard]] static std::optional<EarlyGrouping> plan(const Node& top, GroupableInput input,
                                                         const GroupingRules& rules, ColumnTable& columns);

  [[nodiscard]] const Aggregate& early() const { return early_; }
  [[nodiscard]] const GroupableInput& input() const { return input_; }
  // `top` may become a Compute of the results, above its former self.
  void apply(NodePtr& top) &&;

 private:
  GroupableInput input_;
  Aggregate early_;
  std::vector<Operator> path_;
  Operator top_;
  std::vector<Definition> results_;
};

}  // namespace tenon::planner
