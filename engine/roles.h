// Statements on roles and grants. Each returns its command tag.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

std::string define(NameLookup& names, const sql::DefineRole& request);
std::string define(NameLookup& names, const sql::DropRoles& request);
std::string define(NameLookup& names, const sql::GrantRoles& request);
std::string define(NameLookup& names, const sql::GrantPrivileges& request);

}  // namespace tenon::engine
