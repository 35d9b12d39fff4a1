// How people write dates and times. Inference and conversion both go by these rules.
#pragma once

#include <optional>
#include <string_view>

#include "types/times/datetime.h"

namespace tenon::connectors::text {

struct DateStyle {
  std::optional<DateOrder> order;
  bool starts_with_year = false;  // even one of two digits

  bool operator==(const DateStyle&) const = default;
};

// A cell as a date or a timestamp, in each order that is allowed and gives one. A UTC offset has been applied.
struct Moment {
  std::optional<int64_t> month_first;
  std::optional<int64_t> day_first;
  std::optional<int32_t> utc_offset;  // seconds east
  bool has_time = false;

  [[nodiscard]] std::optional<int64_t> either() const { return month_first ? month_first : day_first; }
  [[nodiscard]] bool is_ambiguous() const { return month_first && day_first && month_first != day_first; }
  // The order that this value proves.
  [[nodiscard]] std::optional<DateOrder> only_order() const;
};
// With `inferred`, only what is plainly a date: not 10.2.1 or 20240131.
[[nodiscard]] Moment read_moment(std::string_view text, DateStyle style = {}, bool inferred = true);

// The three numbers of 24/01/31, where each has two digits.
[[nodiscard]] std::optional<std::array<int32_t, 3>> pairs_of_date(std::string_view text);
// It tells a time, but too little for a date: 9:30 PM, Jan-24 or 3/2024.
[[nodiscard]] bool is_part_of_moment(std::string_view text);

}  // namespace tenon::connectors::text
