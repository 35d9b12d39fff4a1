// A text cannot be read a column at a time, so its columns are kept whole, and serve only a scan that needs no other.
#pragma once

#include "source/hot_columns.h"

namespace tenon::connectors::text {

// Call when a scan has read the file to its end. Only such columns are worth the time that it takes to keep them.
void note_whole_scan(HotColumns& hot, std::span<const size_t> columns);

// Null unless every column is kept, or is now read by `scan_file` in order to be.
[[nodiscard]] std::unique_ptr<Scan> scan_hot_columns(
    const Table& table, HotColumns& hot, const ScanRequest& request,
    const std::function<std::unique_ptr<Scan>(const ScanRequest&)>& scan_file);

}  // namespace tenon::connectors::text
