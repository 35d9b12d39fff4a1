#pragma once

#include "service/portal.h"

namespace tenon::service {

// To SQL, a portal that Bind has made is a cursor that goes forward. Null unless `statement` moves one of `portals`.
[[nodiscard]] std::unique_ptr<engine::Result> fetch_from_portal(const sql::Statement& statement, Portals& portals);

}  // namespace tenon::service
