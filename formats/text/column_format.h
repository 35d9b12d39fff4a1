#pragma once

#include <vector>

#include "formats/text/moments.h"
#include "formats/text/numbers.h"
#include "source/table.h"

namespace tenon::connectors::text {

// All that it takes to convert one column.
struct ColumnFormat {
  Column column;
  uint32_t field = 0;  // within a record
  // An inferred type refuses a value that it would change, where a declared one follows PostgreSQL.
  ColumnTraits traits{.is_inferred = true};
  std::vector<std::string> nulls;
  NumberStyle numbers;
  bool mark_in_doubt = false;  // 1.234 may be a thousand and more
  bool is_bare = false;        // no value in the sample is quoted by choice
  DateStyle dates;
  bool order_in_doubt = false;  // the sample has dates that can be read both ways, and none that cannot
  bool year_in_doubt = false;   // 24/01/31 may start with the year

  bool operator==(const ColumnFormat&) const = default;
  // A missing cell, one that `nulls` lists, or with `typed` one that stands for nothing.
  [[nodiscard]] bool is_null(const Cell& cell, bool typed) const {
    if (cell.kind == CellKind::kMissing) return true;
    if (cell.kind == CellKind::kFault) return false;
    if ((typed || !cell.is_marked()) && std::ranges::count(nulls, cell.text) > 0) return true;
    return typed && cell.is_spelled() && stands_for_nothing(without_padding(cell.text));
  }
  // Whether a value that has not been seen could call for another type.
  [[nodiscard]] bool may_misfit() const {
    return traits.is_inferred && (traits.is_untyped || column.type.storage() != Storage::kText);
  }
};

}  // namespace tenon::connectors::text
