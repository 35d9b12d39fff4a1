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
  expect_samples(plan);
  narrow_outer_rows(plan);
  // A hint or join_algorithm is about the joins as they are written.
  const bool is_free = plan.hints.empty() && settings.join_algorithm == JoinAlgorithm::kAuto;
  if (is_free) copy_swelling_plans(plan, statistics);
  push_into_shared_plans(plan);
  if (plan.hints.empty()) share_repeated_groupings(plan, false);
  for_each_root(plan, [&](NodePtr& root) {
    if (settings.pushdown) answer_from_records(root);
    join_on_nulls(*root);
    order_joins(root, statistics, plan.hints, {});
    if (is_free) make_join_keys(root, plan.columns, statistics);
  });
  // What is read above a join tells whether its rows may be merged, and how many bytes its master would cache.
  prune_columns(plan);
  if (is_free) {
    for_each_root(plan, [&](NodePtr& root) {
      avoid_repeats(*root);
      group_below_joins(root, plan.columns, statistics);
    });
    prune_columns(plan);
  }
  JoinerChooser chooser(plan, statistics, settings);
  for_each_root(plan, [&](NodePtr& root) {
    chooser.choose(*root);
    keep_fixed_sides(*root);
    limit_sorts(*root);
    if (settings.pushdown) {
      send_keys(*root, statistics);
      push_into_sources(*root);
    }
    share_scans(*root, plan.columns);
  });
  chooser.check_hints_applied();
}

}  // namespace tenon::planner
