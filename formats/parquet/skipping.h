// Which rows a scan can pass over, by a file's statistics, Bloom filters and page indexes.
#pragma once

#include "formats/parquet/schema.h"
#include "source/value_range.h"

namespace tenon::connectors::parquet {

class LeafReader;

// Whether statistics order the field's values as Tenon does.
[[nodiscard]] bool sorts_alike(const Field& field);
[[nodiscard]] ValueRange range_of(const Field& field, const RowGroup& group);
[[nodiscard]] bool asks_bloom_filter(const Filter& filter);

struct RowRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};
// The group's rows that may pass all the filters, in order.
[[nodiscard]] std::vector<RowRange> rows_that_may_pass(const File& file, std::span<const Field> fields,
                                                       const RowGroup& group, std::span<const Filter> filters);
// Those of the rows that lie near one which passes a filter for given values. It reads the filter's own column.
[[nodiscard]] std::vector<RowRange> rows_near_matches(LeafReader& column, std::span<const RowRange> rows,
                                                      const Filter& filter);

}  // namespace tenon::connectors::parquet
