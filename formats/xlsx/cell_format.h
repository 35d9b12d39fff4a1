#pragma once

#include <optional>
#include <string>

#include "formats/text/cell.h"

namespace tenon::connectors::xlsx {

// What a number format shows a cell as.
struct CellFormat {
  enum class Shows : uint8_t { kNumber, kText, kDate, kTime, kDuration } shows = Shows::kNumber;
  std::string utc_offset;  // as in hh:mm"+01:00"

  [[nodiscard]] static CellFormat built_in(size_t id);
  [[nodiscard]] static CellFormat of(std::string_view code);
  // Appends a number of days as SQL spells what it is shown as. Nothing if it stays a number.
  [[nodiscard]] std::optional<text::CellKind> append_moment(std::string& out, std::string_view number,
                                                            bool counts_from_1904) const;
};

}  // namespace tenon::connectors::xlsx
