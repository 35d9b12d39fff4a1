// Who is asking, and from which page.
#pragma once

#include "engine/database.h"
#include "service/login_throttle.h"
#include "service/peer.h"
#include "service/web/request.h"

namespace tenon::service::web {

// Throws for a request that a browser sends for another site's page, which would carry this site's login.
void require_own_site(const Request& request);
// By HTTP's Basic scheme, if the catalog has any user.
[[nodiscard]] engine::Login authenticate(const Request& request, const Peer& peer, bool is_encrypted,
                                         engine::Database& database, LoginThrottle& throttle);

}  // namespace tenon::service::web
