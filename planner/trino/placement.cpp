#include "planner/trino/placement.h"

#include <set>

#include "planner/passes.h"
#include "planner/trino/sender.h"
#include "planner/trino/totals.h"

namespace tenon::planner::trino {
namespace {

void for_every_node(Plan& plan, const std::function<void(const Node&)>& visit) {
  for_each_root(plan, [&](const NodePtr& root) { for_each_node(*root, visit); });
}

size_t count_scans(Plan& plan, const TableBlocks& tables, std::initializer_list<Access> kinds) {
  size_t count = 0;
  for_every_node(plan, [&](const Node& node) {
    if (const auto* scan = node.as<Scan>()) count += std::ranges::count(kinds, tables.access_to(*scan));
  });
  return count;
}

void estimate_tree(Node& node, Statistics& statistics) {
  for (const NodePtr& child : node.children) estimate_tree(*child, statistics);
  statistics.estimate(node);
}

void estimate_all(Plan& plan) {
  Statistics statistics(plan.columns);
  for_each_root(plan, [&](const NodePtr& root) { estimate_tree(*root, statistics); });
}

// Whether `auto` offloads, and why or why not.
std::pair<bool, std::string> weigh_offload(Plan& plan, const Settings& settings, const TableBlocks& tables) {
  std::set<std::string> sources;
  bool has_join = false;
  for_every_node(plan, [&](const Node& node) {
    has_join |= node.as<Join>() != nullptr;
    if (const auto* scan = node.as<Scan>())
      sources.insert(scan->table->remote() != nullptr ? scan->table->remote()->server().name() : "");
  });
  if (!has_join || sources.size() < 2) return {false, "engine is auto, and the query joins no two sources"};
  estimate_all(plan);
  double rows = 0;
  for_every_node(plan, [&](const Node& node) {
    if (const auto* scan = node.as<Scan>(); scan != nullptr && tables.access_to(*scan) <= Access::kOffloaded)
      rows += node.estimated_rows;
  });
  const bool is_large = rows >= static_cast<double>(settings.offload_rows);
  return {is_large, fmt::format("engine is auto, and the join reads about {:.0f} rows, {} offload_rows ({})", rows,
                                is_large ? "at least" : "under", settings.offload_rows)};
}

// Trino orders the joins of its own tables better than Tenon could, and asking it for statistics takes time.
bool send_as_written(Plan& plan, const Clusters& clusters, const SendOptions& options) {
  prune_columns(plan);
  Sender sender(plan, clusters, options);
  if (!sender.is_whole()) return false;
  if (clusters.wants_estimates) estimate_all(plan);
  // Rows that may be many must not be planned for as few.
  if (!clusters.wants_estimates) plan.root->estimated_rows = 1e6;
  sender.send();
  return true;
}

}  // namespace

void place(Plan& plan, const Settings& settings, const Clusters& clusters, bool sends_joins) {
  const TableBlocks within_reach(clusters, settings.engine != Engine::kLocal);
  SendOptions options{sends_joins, settings.engine, "engine is trino"};
  const auto stay_local = [&](std::string reason) {
    if (options.engine != Engine::kLocal) plan.local_reasons.push_back(std::move(reason));
    options.engine = Engine::kLocal;
  };
  if (!settings.pushdown) return stay_local("pushdown is off");
  if (count_scans(plan, within_reach, {Access::kOwn, Access::kOffloaded}) == 0)
    return stay_local("no table of the query is Trino's, or on a server with trino_catalog");
  if (!clusters.failure.empty()) stay_local("the cluster failed: " + clusters.failure);
  if (!sends_joins) plan.local_reasons.emplace_back("a hint or join_algorithm asks for Tenon's own Joiners");

  const auto push_down = [&] { for_each_root(plan, [&](NodePtr& root) { push_down_filters(root, plan.columns); }); };
  push_down();
  if (options.engine == Engine::kAuto) {
    auto [offloads, reason] = weigh_offload(plan, settings, within_reach);
    offloads ? void(options.offload_reason = std::move(reason)) : stay_local(std::move(reason));
  }
  const TableBlocks tables(clusters, options.engine != Engine::kLocal);
  if (count_scans(plan, tables, {Access::kOwn, Access::kOffloaded}) == 0) return;
  if (sends_joins) {
    share_repeated_groupings(plan, true);
    fold_totals_into_windows(plan);
    inline_shared_plans(plan);
    push_down();
  }
  if (count_scans(plan, tables, {Access::kOffloaded, Access::kCarried, Access::kNone}) == 0 &&
      send_as_written(plan, clusters, options)) {
    return;
  }
  // Where some table must stay here, those that the cluster has are joined first.
  static const std::string kCluster = "the cluster";
  HomeOf home_of;
  if (count_scans(plan, tables, {Access::kNone}) > 0)
    home_of = [&](const Scan& scan) { return tables.access_to(scan) == Access::kNone ? nullptr : &kCluster; };
  Statistics statistics(plan.columns);
  for_each_root(plan, [&](NodePtr& root) {
    sends_joins ? order_joins(root, statistics, {}, home_of) : estimate_tree(*root, statistics);
  });
  prune_columns(plan);
  Sender(plan, clusters, options).send();
}

}  // namespace tenon::planner::trino
