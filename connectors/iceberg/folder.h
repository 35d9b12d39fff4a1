// An Iceberg table that is named by a path, without a catalog.
#pragma once

#include "connectors/table_cache.h"
#include "io/file_system.h"

namespace tenon::connectors::iceberg {

[[nodiscard]] bool is_metadata_file(std::string_view path);

// `place` is the table's folder or one of its metadata files, and is where the definition's option path leads.
[[nodiscard]] std::shared_ptr<const Table> open_path(const Location& place, const TableDefinition& definition,
                                                     TableCache& cache);

}  // namespace tenon::connectors::iceberg
