// What the planner is told of a Parquet file's columns. Only those that it asks about are read.
#pragma once

#include "formats/parquet/scan.h"

namespace tenon::connectors::parquet {

[[nodiscard]] ColumnSummary summary_of(const Contents& contents, size_t column);
[[nodiscard]] DistinctBounds distinct_bounds_of(const Contents& contents, size_t column);
[[nodiscard]] Vector sample_of(const Contents& contents, size_t column);

// Starts to fetch what sample_of will read of a remote file.
void fetch_samples(const Contents& contents, std::span<const size_t> columns, bool is_one_of_many);

}  // namespace tenon::connectors::parquet
