#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// Asks at once for all the remote files that a statement names, also through views. The binder would wait for each in
// turn.
void expect_remote_files(NameLookup& names, const sql::Statement& statement);

}  // namespace tenon::engine
