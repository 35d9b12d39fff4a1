// Applies the parts of ALTER FOREIGN TABLE. They change how Tenon reads the table, and nothing on its server.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

void alter_foreign_table(NameLookup& names, const Located& table, const sql::TableEdit& edit);

}  // namespace tenon::engine
