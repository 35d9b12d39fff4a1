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

  // Of a staged file.
  uint32_t first_field = 0;        // that `names` describe
  bool is_grid = false;            // so its own commas say nothing of the decimal mark
  std::vector<bool> only_strings;  // by name: its values were not numbers, whatever they spell
  std::vector<bool> is_json;       // by name: its values are JSON text

  [[nodiscard]] uint32_t width() const { return first_field + static_cast<uint32_t>(names.size()); }
};

[[nodiscard]] Layout detect_layout(const File& file, const CsvOptions& options, MemoryAccount& memory);

// One of the first rows of a sheet that are not blank. All have as many cells.
struct HeadRow {
  uint64_t number;
  std::vector<std::string> cells;
};
// Which of them is the header, or the first row of data where there is none. `place` is that of the first.
[[nodiscard]] size_t find_header_row(const std::vector<HeadRow>& rows, const CsvOptions& options,
                                     std::string_view place);

}  // namespace tenon::connectors::csv
