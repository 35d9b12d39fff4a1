// Statements on a table as a whole. Each returns its command tag.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

std::string truncate(NameLookup& names, const sql::Truncate& request);
std::string vacuum(NameLookup& names, const sql::Vacuum& request);
// tenon.execute; false for any other procedure.
bool call_server_procedure(NameLookup& names, const sql::Call& call);

}  // namespace tenon::engine
