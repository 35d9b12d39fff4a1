// Who is asking, and from which page.
#pragma once

#include "engine/database.h"
#include "service/logins.h"
#include "service/peer.h"
#include "service/web/request.h"

namespace tenon::service::web {

// Throws for a request that a browser sends for another site's page, which would carry this site's login.
void require_own_site(const Request& request);
// By HTTP's Basic scheme, if the catalog has any user.
[[nodiscard]] engine::Login authenticate(const Request& request, Peer& peer, bool is_encrypted,
                                         engine::Database& database, const Door& door);

}  // namespace tenon::service::web
