// How one cell spells a number, a date or a missing value. Inference and conversion both go by these rules.
#pragma once

#include <vector>

#include "connectors/csv/chunk.h"
#include "types/times/datetime.h"

namespace tenon::connectors::csv {

struct NumberStyle {
  char decimal_mark = '.';
  bool grouped = false;  // thousands may be set apart, by the other mark or by a space

  bool operator==(const NumberStyle&) const = default;
};

// All that it takes to convert one column.
struct ColumnFormat {
  Column column;
  uint32_t field = 0;  // within a record
  // An inferred type refuses a value that it would change, where a declared one follows PostgreSQL.
  bool inferred = true;
  std::vector<std::string> nulls;
  NumberStyle number_style;
  bool mark_in_doubt = false;  // 1.234 may be a thousand and more
  std::optional<DateOrder> date_order;
  bool order_in_doubt = false;  // the sample has dates that can be read both ways, and none that cannot

  bool operator==(const ColumnFormat&) const = default;
  // An empty unquoted cell, one that `nulls` lists, or with `typed` a blank one, NA and its like.
  [[nodiscard]] bool is_null(const Cell& cell, bool typed) const;
};

[[nodiscard]] std::optional<bool> read_boolean(std::string_view text, bool inferred);

// The number as SQL spells it, perhaps in `scratch`. Nothing if its marks do not fit the style.
[[nodiscard]] std::optional<std::string_view> plain_number(std::string_view text, NumberStyle style,
                                                           std::string& scratch);
// These take a plain number.
[[nodiscard]] std::optional<int64_t> read_integer(std::string_view text, bool inferred);
[[nodiscard]] std::optional<double> read_double(std::string_view text, bool inferred);

// A cell as a date or a timestamp, in each order that is allowed and gives one. A UTC offset has been applied.
struct Moment {
  std::optional<int64_t> month_first;
  std::optional<int64_t> day_first;
  int32_t utc_offset = 0;  // seconds east
  bool has_time = false;

  [[nodiscard]] std::optional<int64_t> either() const { return month_first ? month_first : day_first; }
  [[nodiscard]] bool is_ambiguous() const { return month_first && day_first && month_first != day_first; }
  // The order that this value proves.
  [[nodiscard]] std::optional<DateOrder> only_order() const;
};
[[nodiscard]] Moment read_moment(std::string_view text, const ColumnFormat& format);

}  // namespace tenon::connectors::csv
