// From a client's first byte until it is known who it is.
#pragma once

#include "catalog/snapshot.h"
#include "engine/session.h"
#include "service/logins.h"
#include "service/peer.h"

namespace tenon::service {

// What the client has come for: one of the two.
struct Startup {
  std::optional<wire::BackendKey> cancels;
  wire::NamedValues parameters;  // with what `options` sets

  // Empty if it names none.
  [[nodiscard]] std::string user() const;
};

// For a client that has not logged in. Throws 57P03 while the catalog is missing or damaged, and only logs why.
[[nodiscard]] std::shared_ptr<const catalog::Snapshot> catalog_for_login(engine::Database& database);
// Throws 28000 unless the client is a process of this machine, and of the service's own account or of root.
void require_own_account(const Peer& peer);

// Answers a request for encryption on the way.
[[nodiscard]] Startup read_startup(wire::Channel& channel, const Door& door);
// Asks for the password, if the catalog has any user. Throws 28000 or 28P01 for a client that may not enter.
[[nodiscard]] engine::Login log_in(wire::Channel& channel, const Door& door, const Peer& peer, const Startup& startup,
                                   engine::Database& database);

}  // namespace tenon::service
