// Statements on roles and their logins to servers. Each returns its command tag.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

std::string define(NameLookup& names, const sql::DefineRole& request);
std::string define(NameLookup& names, const sql::SetForRole& request);
std::string define(NameLookup& names, const sql::DropRoles& request);
std::string define(NameLookup& names, const sql::GrantRoles& request);
std::string define(NameLookup& names, const sql::DefineMapping& request);
void rename_role(NameLookup& names, const std::string& name, const std::string& new_name);

}  // namespace tenon::engine
