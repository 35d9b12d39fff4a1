// The statements that a request runs: those of its body, or one that is made around a query of the body.
#pragma once

#include "service/peer.h"
#include "service/web/query_request.h"

namespace tenon::service::web {

// Where a statement lies in the request's SQL, and whether it is a query that writes nothing.
struct Place {
  size_t offset = 0;
  size_t length = 0;
  bool only_reads = false;

  [[nodiscard]] std::string json() const;
};

struct ScriptWatcher {
  // Called before each statement, and may throw.
  std::function<void()> before_each = [] {};
  // Told the tag of each statement but the last.
  std::function<void(const std::string&)> after_each = [](const std::string& /*tag*/) {};
  // Reads the last statement's result.
  std::function<void(engine::Result&, const Place&)> take_last;
};

// Stops at the first error, whose offset counts bytes of the request's SQL.
void run_script(const QueryRequest& query, engine::Session& session, Peer& peer, const ScriptWatcher& watcher);

}  // namespace tenon::service::web
