#include "engine/planning.h"

#include "connectors/remote/sql_table.h"
#include "connectors/remote/sql_wrapper.h"
#include "connectors/trino/wrapper.h"
#include "core/names.h"
#include "engine/results.h"
#include "engine/session_settings.h"
#include "plan/tree.h"
#include "planner/planner.h"

namespace tenon::engine {
namespace {

const catalog::Server& cluster_reaching(const connectors::remote::Server& source, const catalog::Snapshot& catalog) {
  const auto is_trino = [](const catalog::Server& server) { return server.wrapper == connectors::trino::kWrapperName; };
  if (const auto name = connectors::find_option(source.login().options, connectors::remote::kTrinoServerOption)) {
    const catalog::Server& named = catalog.server(*name);
    if (is_trino(named)) return named;
    throw Error(SqlState::kWrongObjectType, "the trino_server of server \"{}\" is \"{}\", which is no Trino server",
                source.name(), named.name);
  }
  const catalog::Server* found = nullptr;
  for (const auto& [name, server] : catalog.contents().servers) {
    if (!is_trino(server)) continue;
    if (found == nullptr) found = &server;
    if (connectors::trino::is_same_cluster(found->options, server.options)) continue;
    throw Error(SqlState::kObjectNotInPrerequisiteState,
                "both \"{}\" and \"{}\" could be the cluster that reaches server \"{}\"", found->name, name,
                source.name())
        .hint("Name one: ALTER SERVER {} OPTIONS (ADD trino_server '{}').", quote_name(source.name()), name);
  }
  if (found != nullptr) return *found;
  throw Error(SqlState::kObjectNotInPrerequisiteState,
              "server \"{}\" has a trino_catalog, but there is no Trino server", source.name())
      .hint("Add one with CREATE SERVER … FOREIGN DATA WRAPPER trino, or SET engine = 'local'.");
}

}  // namespace

void optimise(plan::Plan& plan, SessionState& session, bool is_explained) {
  const auto reaching = [&](const connectors::remote::Server& source) {
    const std::shared_ptr<const catalog::Snapshot> catalog = session.transaction.catalog();
    const catalog::Server& cluster = cluster_reaching(source, *catalog);
    return connectors::trino::open_server({.server_options = cluster.options, .server_name = cluster.name});
  };
  // A cluster would read the servers outside the transaction.
  const connectors::ServerTransaction* servers = session.transaction.servers().get();
  std::optional<Settings> local;
  if (session.settings.engine != Engine::kLocal && servers != nullptr &&
      (servers->holds_snapshots || !servers->sessions.empty()))
    local.emplace(session.settings).engine = Engine::kLocal;
  planner::optimise(plan, local ? *local : session.settings, {reaching, session.offload.failure, is_explained});
  for (const plan::Node* node : scans_of(*plan.root)) {
    const connectors::remote::SqlTable* table = node->as<plan::Scan>()->table->remote();
    if (table != nullptr && table->placement().may_fall_back)
      session.offload.clusters.push_back(table->shared_server());
  }
}

bool falls_back_after(const Error& error, SessionState& session) {
  // A fault in the data would only come again.
  const bool is_lasting = error.state() == SqlState::kQueryCanceled || error.state().code().starts_with("21") ||
                          error.state().code().starts_with("22");
  if (is_lasting ||
      std::ranges::none_of(session.offload.clusters, [&](const auto& cluster) { return cluster->has_named(error); }))
    return false;
  session.offload = {.failure = error.message()};
  session.notices.push_back(is_administrator(session)
                                ? "the query runs locally, as the cluster failed: " + error.message()
                                : "the query runs locally, as the cluster failed");
  return true;
}

}  // namespace tenon::engine
