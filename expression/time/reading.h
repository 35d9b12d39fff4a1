// Reads the fields of a date and time from text, by a template. time_from_text.cpp puts them together.
#pragma once

#include <optional>
#include "expression/time/template.h"

namespace tenon::expression {

enum class Calendar : uint8_t { kUnknown, kGregorian, kIsoWeeks };

// As in PostgreSQL, a field that is 0 counts as not given.
struct ReadFields {
  Calendar calendar = Calendar::kUnknown;
  int32_t century = 0;
  int32_t year = 0;
  bool year_is_short = false;  // so that the century applies
  int32_t before_christ = 0;
  int32_t month = 0;
  int32_t week_of_year = 0;
  int32_t week_of_month = 0;
  int32_t day_of_year = 0;
  int32_t day_of_month = 0;
  int32_t day_of_week = 0;  // 1 for Sunday
  int32_t julian_day = 0;
  int32_t second_of_day = 0;
  int32_t hour = 0;
  bool twelve_hour_clock = false;
  int32_t afternoon = 0;
  int32_t minute = 0;
  int32_t second = 0;
  int32_t millisecond = 0;
  int32_t microsecond = 0;
  int fraction_digits = 6;
  int zone_sign = 0;  // 0 where no offset is given
  int32_t zone_hour = 0;
  int32_t zone_minute = 0;
};

// Throws 22007 where the text does not fit. The fields' ranges are not checked.
[[nodiscard]] ReadFields read_fields(std::string_view text, const TimeTemplate& layout);

struct WallClock {
  int32_t date;
  int64_t time;
  std::optional<int64_t> utc_offset;
};

// What the fields mean together. Throws 22008 too.
[[nodiscard]] WallClock read_wall_clock(std::string_view text, const TimeTemplate& layout);

}  // namespace tenon::expression
