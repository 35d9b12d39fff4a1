#include "planner/planner.h"

#include "planner/federation/federation.h"
#include "planner/passes.h"

namespace tenon::planner {

void optimise(Plan& plan, const Settings& settings, const Clusters& clusters) {
  inline_shared_plans(plan);
  for_each_root(plan, [&](NodePtr& root) { decorrelate(root, plan.columns); });
  Statistics statistics(plan.columns);
  federation::send_to_servers(plan, settings, clusters, statistics);
  for_each_root(plan, [&](NodePtr& root) {
    narrow_ordered_sets(*root, plan.columns);
    lower(root, plan.columns);
    settings.pushdown ? push_down_with_ranges(root, plan.columns) : push_down_filters(root, plan.columns);
  });
  narrow_outer_rows(plan);
  if (plan.hints.empty()) share_repeated_groupings(plan, false);
  for_each_root(plan, [&](NodePtr& root) { order_joins(root, statistics, plan.hints, {}); });
  // A master is chosen by the bytes that it would cache, so what it need not hold must be known first.
  prune_columns(plan);
  JoinerChooser chooser(plan, statistics, settings);
  for_each_root(plan, [&](NodePtr& root) {
    chooser.choose(*root);
    limit_sorts(*root);
    if (settings.pushdown) push_into_sources(*root);
    share_scans(*root, plan.columns);
  });
  chooser.check_hints_applied();
}

}  // namespace tenon::planner
