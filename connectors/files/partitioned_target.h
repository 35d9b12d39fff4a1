// COPY TO a folder, with a folder such as year=2024 within it for each value of some columns.
#pragma once

#include "connectors/files/target.h"

namespace tenon::connectors::files {

inline constexpr std::string_view kPartitionOption = "partition_by";

// The positions of the columns that the option names. None without it.
[[nodiscard]] std::vector<size_t> partition_columns(const Options& options, const std::vector<Column>& columns);
// The rows come sorted by those columns. If it fails, it removes the files that it has written.
uint64_t write_partitions(const Target& target, const RowSource& next);

}  // namespace tenon::connectors::files
