// Finds the delimiter, the header and the first row of data.
#pragma once

#include <vector>

#include "connectors/csv/chunk.h"
#include "connectors/csv/options.h"

namespace tenon::connectors::csv {

inline constexpr size_t kMaxColumns = 16'384;

struct Layout {
  Dialect dialect;
  uint64_t data_start = 0;
  bool has_header = false;
  // One for each field, and empty where the header gives none. There are none at all for a file without records.
  std::vector<std::string> names;

  [[nodiscard]] uint32_t width() const { return static_cast<uint32_t>(names.size()); }
};

[[nodiscard]] Layout detect_layout(const File& file, const CsvOptions& options, MemoryAccount& memory);

}  // namespace tenon::connectors::csv
