#include "planner/planner.h"

#include "planner/passes.h"
#include "planner/trino/placement.h"

namespace tenon::planner {

void optimise(Plan& plan, const Settings& settings, const Clusters& clusters) {
  inline_shared_plans(plan);
  for_each_root(plan, [&](NodePtr& root) { decorrelate(root, plan.columns); });
  // A hint or join_algorithm asks for Tenon's own Joiners.
  const bool sends_joins = settings.pushdown && plan.hints.empty() && settings.join_algorithm == JoinAlgorithm::kAuto;
  trino::place(plan, settings, clusters, sends_joins);
  for_each_root(plan, [&](NodePtr& root) {
    narrow_ordered_sets(*root, plan.columns);
    lower(root, plan.columns);
    push_down_filters(root, plan.columns);
  });
  if (plan.hints.empty()) share_repeated_groupings(plan, false);
  Statistics statistics(plan.columns);
  const HomeOf home_of = sends_joins ? server_that_joins : HomeOf();
  for_each_root(plan, [&](NodePtr& root) { order_joins(root, statistics, plan.hints, home_of); });
  // A master is chosen by the bytes that it would cache, so what it need not hold must be known first.
  prune_columns(plan);
  JoinerChooser chooser(plan, statistics, settings);
  for_each_root(plan, [&](NodePtr& root) {
    if (settings.pushdown) send_to_servers(*root, sends_joins);
    chooser.choose(*root);
    limit_sorts(*root);
    if (settings.pushdown) push_into_sources(*root);
    share_scans(*root, plan.columns);
  });
  chooser.check_hints_applied();
}

}  // namespace tenon::planner
