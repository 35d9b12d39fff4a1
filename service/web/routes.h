// The web service: what each address does.
#pragma once

#include "engine/database.h"
#include "service/login_throttle.h"
#include "service/peer.h"
#include "service/web/exchange.h"

namespace tenon::service::web {

struct Visit {
  Peer& peer;
  Exchange& exchange;
  std::shared_ptr<engine::Database> database;
  LoginThrottle& throttle;
  std::function<void(const engine::Login&)> take_seat;  // throws if the service has none for another session
  std::function<bool()> is_stopping;
};

// Reads one request and answers it. Throws only ConnectionLost.
void answer(const Visit& visit);

}  // namespace tenon::service::web
