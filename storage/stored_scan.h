#pragma once

#include "storage/stored_table.h"

namespace tenon::storage {

// A smaller table is read sooner than its index.
inline constexpr uint64_t kFewestIndexedRows = 4 * kBatchRows;

// Where the filters name whole keys, it reads only the rows that their index gives.
[[nodiscard]] std::unique_ptr<connectors::Scan> make_stored_scan(const StoredTable& table,
                                                                 const connectors::ScanRequest& request,
                                                                 MemoryAccount& memory);

}  // namespace tenon::storage
