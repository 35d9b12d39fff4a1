#pragma once

#include <cstdint>
#include <string>

namespace tenon::connectors::text {

// What a format knows of a value, beside its spelling.
enum class CellKind : uint8_t {
  kMissing,
  kBare,        // in CSV or fixed-width text
  kQuoted,      // in CSV
  kString,      // a workbook's text, which people also type numbers and dates as
  kLiteral,     // the same, in the format for text
  kJsonString,  // which is never a number
  kNumber,      // with a decimal point, and nothing else
  kBoolean,
  kMoment,  // this and the next two are spelled as SQL does
  kTime,
  kDuration,
  kNested,  // JSON
  kFault,   // its text says why it has no value
};

struct Cell {
  std::string_view text;
  CellKind kind = CellKind::kBare;

  // Its writer took care to say that it is text.
  [[nodiscard]] bool is_marked() const { return kind == CellKind::kQuoted || kind == CellKind::kLiteral; }
  // Only its spelling tells what it is.
  [[nodiscard]] bool is_spelled() const { return kind >= CellKind::kBare && kind <= CellKind::kJsonString; }
};

// A cell that is kept, with the place of its record.
struct Witness {
  std::string text;
  CellKind kind = CellKind::kMissing;
  uint64_t offset = 0;

  [[nodiscard]] Cell cell() const { return {text, kind}; }
  explicit operator bool() const { return kind != CellKind::kMissing; }
};

inline void keep_first(Witness& first, const Cell& cell, uint64_t offset) {
  constexpr size_t kKeptBytes = 100;
  if (!first) first = {std::string(cell.text.substr(0, kKeptBytes)), cell.kind, offset};
}

}  // namespace tenon::connectors::text
