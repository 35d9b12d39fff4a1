// The view tenon.lineage.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// It binds only the views that the query can use, among those that the user may see behind.
[[nodiscard]] sql::FoundRelation read_lineage(NameLookup& names);

}  // namespace tenon::engine
