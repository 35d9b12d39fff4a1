#pragma once

#include "connectors/lake/snapshot.h"

namespace tenon::connectors::lake {

// A snapshot under the columns that a definition gives it.
struct Layout {
  static constexpr size_t kFileName = SIZE_MAX;

  Snapshot snapshot;
  std::vector<Column> columns;
  std::vector<size_t> fields;  // by column; kFileName for the one that the option filename adds

  // Whether the file's bounds are those of the column.
  [[nodiscard]] bool has_ranges(size_t column) const;
  [[nodiscard]] ValueRange range_of(const DataFile& file, size_t column) const;
  // Nothing unless the metadata gives the column's value, in its field's type.
  [[nodiscard]] std::optional<Value> constant_of(const DataFile& file, size_t column) const;
  [[nodiscard]] Vector as_declared(const Vector& values, size_t column, const DataFile& file) const;
};

[[nodiscard]] std::unique_ptr<Scan> make_scan(const Layout& layout, const ScanRequest& request, MemoryAccount& memory);

}  // namespace tenon::connectors::lake
