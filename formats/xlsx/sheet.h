#pragma once

#include "formats/opening.h"
#include "formats/text/record_file.h"
#include "formats/xlsx/workbook.h"

namespace tenon::connectors::xlsx {

// Both count from 1. A part that is not written is 0.
struct Address {
  size_t column = 0;
  uint64_t row = 0;
};

struct Area {
  Address first;
  Address last;

  [[nodiscard]] bool holds(Address cell) const {
    return cell.column >= first.column && cell.row >= first.row && (last.column == 0 || cell.column <= last.column) &&
           (last.row == 0 || cell.row <= last.row);
  }
};

// B3:D50, B3:D or B3.
[[nodiscard]] std::optional<Area> parse_area(std::string_view text);

// The cells of `area`, as yet with no layout. A cell that is merged down several rows gives its value to each.
[[nodiscard]] text::RecordFile read_sheet(const Package& package, Workbook& workbook, const Workbook::Sheet& sheet,
                                          const Area& area, const Opening& opening);

}  // namespace tenon::connectors::xlsx
