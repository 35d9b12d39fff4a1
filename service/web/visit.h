// What the answer to one request has to hand.
#pragma once

#include "engine/database.h"
#include "service/logins.h"
#include "service/web/exchange.h"
#include "service/web/kept_sessions.h"

namespace tenon::service::web {

struct Visit {
  Peer& peer;
  Exchange& exchange;
  std::shared_ptr<engine::Database> database;
  const Door& door;
  KeptSessions& sessions;
  // Throws if the service has no seat for another session.
  std::function<std::unique_ptr<Admission>(const engine::Login&)> admit;
  std::function<bool()> is_stopping;
};

struct Call {
  const Visit& visit;
  const Request& request;
  engine::Login login;                 // on a route that needs one
  std::vector<std::string> arguments;  // the parts of the path that its route leaves open, decoded
};

}  // namespace tenon::service::web
