#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/memory.h"

namespace tenon::connectors::text {

inline constexpr size_t kMaxColumns = 16'384;
inline constexpr size_t kMaxRecordBytes = 32 * kMegabyte;

// What a cell seems to be, before its column has a type.
enum class Appearance : uint8_t { kEmpty, kMissing, kText, kNumber, kDate, kBoolean };

// A Finding whose line is yet to be counted.
struct Remark {
  std::string what;
  std::string value;
  std::optional<uint64_t> offset;
  std::string why;
  std::string notice;  // if it is told whenever the file is read: what follows the place
};

struct Heading {
  std::string name;                       // empty where the header gives none
  Appearance below = Appearance::kEmpty;  // most of the first values
  bool is_marked = false;                 // so marks below it say nothing
  bool is_text = false;                   // by the file's label
};

// Where the table lies within a file, and what its records may be like.
struct Layout {
  uint64_t data_start = 0;
  uint64_t data_end = UINT64_MAX;
  bool has_header = false;
  std::vector<Heading> headings;  // one for each field; none at all for a file without records
  std::string header_text;        // a record that is written like this is no row
  std::vector<std::string> lines_above;
  std::vector<uint64_t> left_out;  // the offsets of other such records, ascending
  bool pads_short_rows = false;
  bool drops_empty_extras = false;
  bool keeps_empty_rows = false;
  size_t usual_record_bytes = 1;
  std::vector<Remark> remarks;

  [[nodiscard]] uint32_t width() const { return static_cast<uint32_t>(headings.size()); }
  // Records may be far shorter than they are wide. So many bytes of them take a few megabytes once they are indexed.
  [[nodiscard]] size_t affordable_bytes(size_t fields) const {
    return std::max(usual_record_bytes * (4 * kMegabyte / (8 * fields + 12)), 4 * kKilobyte);
  }
};

}  // namespace tenon::connectors::text
