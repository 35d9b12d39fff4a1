// Which login a role uses on a server.
#pragma once

#include "catalog/snapshot.h"

namespace tenon::catalog {

// Throws HV00D for an option that is no part of a login, or whatever the wrapper does for the login.
void check_mapping(const Server& server, const connectors::Options& mapping);
[[nodiscard]] bool has_mappings(const Access& access, const std::string& server);
// The server with the role's own mapping, or else with that of PUBLIC. With neither, it keeps its own login; but once
// it has any mapping, only an administrator may use that, and anyone else gets 42704.
[[nodiscard]] Server with_mapped_login(const Server& server, const Access& access, const std::string& role);

}  // namespace tenon::catalog
