#pragma once

#include "connectors/table_cache.h"
#include "io/file_system.h"

namespace tenon::connectors::delta {

// `folder` has a _delta_log, and is where the definition's option path leads.
[[nodiscard]] std::shared_ptr<const Table> open_folder(const Location& folder, const TableDefinition& definition,
                                                       TableCache& cache);

}  // namespace tenon::connectors::delta
