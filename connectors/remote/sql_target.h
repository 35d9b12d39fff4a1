// Writes to a database, within the statement's transaction where the database allows that.
#pragma once

#include "connectors/registry.h"
#include "connectors/remote/write_statements.h"
#include "connectors/server_sessions.h"

namespace tenon::connectors::remote {

struct TargetAccess {
  std::function<void(const std::function<void(TargetConnection&)>&)> run;
  // Drops the connection, and with it the transaction. Later work gets a new one.
  std::function<void()> abandon;
  // Call after the last work, if that has ended well.
  std::function<void()> release = [] {};
};

struct TargetServer {
  std::function<TargetAccess(ServerUse)> open;
};

uint64_t write_to(const TargetServer& server, const Place& place, const TableDefinition& definition,
                  const WriteRequest& request);

}  // namespace tenon::connectors::remote
