// A materialized view is a stored table that only its refresh writes.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// These two return the command tag.
std::string create_materialized_view(NameLookup& names, const sql::CreateTable& create);
std::string define(NameLookup& names, const sql::RefreshView& request);
// tenon.rebuild; false for any other procedure.
bool call_rebuild(NameLookup& names, const sql::Call& call);

}  // namespace tenon::engine
