#pragma once

#include "connectors/remote/server.h"
#include "plan/plan.h"

namespace tenon::planner {

// What the planner needs in order to use a Trino cluster.
struct Clusters {
  // The cluster that has the catalog which `source` names in trino_catalog. Throws if none or several could be meant.
  std::function<std::shared_ptr<const connectors::remote::Server>(const connectors::remote::Server& source)> reaching;
  std::string failure;           // of this statement's earlier try on a cluster, so that it now runs locally
  bool wants_estimates = false;  // even where no choice depends on them
};

// Turns a bound plan into one that can run.
void optimise(plan::Plan& plan, const Settings& settings, const Clusters& clusters);

}  // namespace tenon::planner
