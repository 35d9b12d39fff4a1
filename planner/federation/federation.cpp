#include "planner/federation/federation.h"

#include <set>

#include "planner/federation/cluster.h"
#include "planner/federation/databases.h"
#include "planner/federation/early_grouping.h"
#include "planner/federation/fixed_sums.h"
#include "planner/federation/sender.h"
#include "planner/federation/totals.h"
#include "planner/passes.h"

namespace tenon::planner::federation {
namespace {

void for_every_node(Plan& plan, const std::function<void(const Node&)>& visit) {
  for_each_root(plan, [&](const NodePtr& root) { for_each_node(*root, visit); });
}

bool has_scan(Plan& plan, const std::function<bool(const Scan&)>& test) {
  bool found = false;
  for_every_node(plan,
                 [&](const Node& node) { found = found || (node.as<Scan>() != nullptr && test(*node.as<Scan>())); });
  return found;
}

class Federation {
 public:
  Federation(Plan& plan, const Settings& settings, Statistics& statistics)
      : plan_(plan),
        settings_(settings),
        statistics_(statistics),
        sends_joins_(plan.hints.empty() && settings.join_algorithm == JoinAlgorithm::kAuto),
        engine_(settings.engine) {}

  void stay_local(std::string reason) {
    if (engine_ != Engine::kLocal) plan_.local_reasons.push_back(std::move(reason));
    engine_ = Engine::kLocal;
  }

  void send_to_cluster(const Clusters& clusters) {
    if (!has_access(Access::kOwn, Access::kOffloaded))
      return stay_local("no table of the query is Trino's, or on a server with trino_catalog");
    if (!clusters.failure.empty()) stay_local("the cluster failed: " + clusters.failure);
    if (!sends_joins_) plan_.local_reasons.emplace_back("a hint or join_algorithm asks for Tenon's own Joiners");
    push_down();
    std::string offload_reason = engine_ == Engine::kAuto ? weigh_offload() : "engine is trino";
    if (!has_access(Access::kOwn, Access::kOffloaded)) return;
    if (sends_joins_) {
      share_repeated_groupings(plan_, true);
      fold_totals_into_windows(plan_);
      inline_shared_plans(plan_);
      push_down();
    }
    Cluster cluster(plan_, clusters, engine_, std::move(offload_reason));
    if (!has_access(Access::kOffloaded, Access::kNone) && send_as_written(cluster, clusters.wants_estimates)) return;
    // Where some table must stay here, those that the cluster has are joined first.
    static const std::string kCluster = "the cluster";
    const auto home_of = [&](const Scan& scan) {
      return access_to(scan, engine_) == Access::kNone ? nullptr : &kCluster;
    };
    send(cluster, has_access(Access::kNone, Access::kNone) ? home_of : HomeOf());
  }

  void send_to_databases() {
    if (!has_scan(plan_, database_table)) return;
    push_down();
    if (!plan_.written_server.empty() && send_to_written_server()) return;
    Databases databases(statistics_);
    send(databases, [](const Scan& scan) {
      return scan.table->remote() != nullptr && database_table(scan) != nullptr ? &scan.table->remote()->server().name()
                                                                                : nullptr;
    });
  }

 private:
  bool send_to_written_server() {
    prune_columns(plan_);
    estimate_all();
    Databases databases(statistics_, true);
    Sender sender(plan_, databases, sends_joins_);
    if (!sender.is_whole() || !sender.block_of(*plan_.root)->deferred.empty()) return false;
    sender.send();
    return true;
  }

  // Whether the cluster has some table in one of these ways, or in one between them.
  bool has_access(Access first, Access last) {
    return has_scan(plan_, [&](const Scan& scan) {
      const Access access = access_to(scan, engine_);
      return access >= first && access <= last;
    });
  }

  void push_down() {
    for_each_root(plan_, [&](NodePtr& root) { push_down_with_ranges(root, plan_.columns); });
    narrow_outer_rows(plan_);
  }

  void estimate_all() {
    for_each_root(plan_, [&](const NodePtr& root) { statistics_.estimate_tree(*root); });
  }

  // Says why `auto` offloads, or else stays local.
  std::string weigh_offload() {
    std::set<std::string> sources;
    bool has_join = false;
    for_every_node(plan_, [&](const Node& node) {
      has_join |= node.as<Join>() != nullptr;
      if (const auto* scan = node.as<Scan>())
        sources.insert(scan->table->remote() != nullptr ? scan->table->remote()->server().name() : "");
    });
    if (!has_join || sources.size() < 2) {
      stay_local("engine is auto, and the query joins no two sources");
      return {};
    }
    estimate_all();
    double rows = 0;
    for_every_node(plan_, [&](const Node& node) {
      if (const auto* scan = node.as<Scan>(); scan != nullptr && access_to(*scan, engine_) <= Access::kOffloaded)
        rows += node.estimated_rows;
    });
    const bool is_large = rows >= static_cast<double>(settings_.offload_rows);
    std::string reason = fmt::format("engine is auto, and the join reads about {:.0f} rows, {} offload_rows ({})", rows,
                                     is_large ? "at least" : "under", settings_.offload_rows);
    if (!is_large) stay_local(reason);
    return reason;
  }

  // Trino orders the joins of its own tables better than Tenon could, and asking it for statistics takes time.
  bool send_as_written(Cluster& cluster, bool wants_estimates) {
    prune_columns(plan_);
    // Rows that may be many must not be planned for as few.
    plan_.root->estimated_rows = 1e6;
    if (wants_estimates) estimate_all();
    Sender sender(plan_, cluster, sends_joins_);
    if (!sender.is_whole()) return false;
    sender.send();
    return true;
  }

  void send(Destination& destination, const HomeOf& home_of) {
    for_each_root(plan_, [&](NodePtr& root) {
      sends_joins_ ? order_joins(root, statistics_, {}, home_of) : statistics_.estimate_tree(*root);
    });
    prune_columns(plan_);
    std::optional<Sender> sender(std::in_place, plan_, destination, sends_joins_);
    if (!sender->is_whole() && group_early(plan_, *sender, statistics_)) {
      prune_columns(plan_);
      estimate_all();
      sender.emplace(plan_, destination, sends_joins_);
    }
    sender->send();
  }

  Plan& plan_;
  const Settings& settings_;
  Statistics& statistics_;
  bool sends_joins_;  // a hint or join_algorithm asks for Tenon's own Joiners
  Engine engine_;
};

}  // namespace

void send_to_servers(Plan& plan, const Settings& settings, const Clusters& clusters, Statistics& statistics) {
  Federation federation(plan, settings, statistics);
  if (!settings.pushdown) return federation.stay_local("pushdown is off");
  const auto lacks_plain_numerics = [&](const Scan& scan) {
    const connectors::remote::SqlTable* table = scan.table->remote();
    const Dialect* dialect = table != nullptr ? dialect_of(table->dialect()) : nullptr;
    return dialect != nullptr && (dialect->has_type == nullptr || settings.engine != Engine::kLocal);
  };
  if (has_scan(plan, lacks_plain_numerics))
    for_each_root(plan, [&](NodePtr& root) { use_fixed_sums(root, plan.columns); });
  federation.send_to_cluster(clusters);
  federation.send_to_databases();
}

std::optional<std::string> write_for_target(const ExprPtr& expr, const std::map<ColumnId, std::string>& columns,
                                            const connectors::remote::Dialect& target) {
  const Dialect* dialect = dialect_of(target);
  if (dialect == nullptr) return std::nullopt;
  Site site{*dialect, {std::shared_ptr<void>(), &target}, nullptr, [&] { return target.traits.version; }};
  Terms terms;
  expression::for_each_column(*expr, [&](const expression::Expr& column) {
    Term& term = terms[column.column] = term_of(site, columns.at(column.column), column.type);
    term.sql = columns.at(column.column);
  });
  try {
    return ExpressionWriter(site, terms, true).term(expr).sql;
  } catch (const NoForm&) {
    return std::nullopt;
  }
}

}  // namespace tenon::planner::federation
