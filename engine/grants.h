// Statements on privileges and owners. Each returns its command tag.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

std::string define(NameLookup& names, const sql::GrantPrivileges& request);
std::string define(NameLookup& names, const sql::GrantDefaults& request);
std::string define(NameLookup& names, const sql::SetSchemaOwner& request);
std::string define(NameLookup& names, const sql::Disown& request);
// The user owns the relation. An empty role is the catalog's owner.
void set_owner(NameLookup& names, const Located& relation, const std::string& role);

}  // namespace tenon::engine
