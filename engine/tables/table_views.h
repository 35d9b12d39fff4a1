#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// tenon.materialized_views or tenon.table_files; null for any other name.
[[nodiscard]] std::shared_ptr<const connectors::Table> read_table_view(NameLookup& names, std::string_view view);

}  // namespace tenon::engine
