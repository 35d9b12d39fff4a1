#pragma once

#include "connectors/files/file_table.h"

namespace tenon::connectors::files {

// Where one file keeps the united table's columns.
struct Part {
  std::string shown;
  std::shared_ptr<const FileTable> table;
  std::vector<std::optional<size_t>> positions;  // by united column; nothing for one that it lacks
  std::vector<Value> constants;                  // for those: a folder's value, or NULL

  // `values` are from the file's own column. Throws, with the file's name, for one that the type would change.
  [[nodiscard]] Vector converted(const Vector& values, const Column& united) const;
};

// Reads the parts in turn, and passes over those whose constants fail a filter.
[[nodiscard]] std::unique_ptr<Scan> make_united_scan(std::span<const Part> parts, const TableFacts& facts,
                                                     const ScanRequest& request, MemoryAccount& memory);

}  // namespace tenon::connectors::files
