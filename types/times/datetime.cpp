#include "types/times/datetime.h"

#include "core/error.h"
#include "core/print.h"

namespace tenon {
namespace {

void append_civil(std::string& out, CivilDate date) {
  append_padded(out, date.year > 0 ? date.year : 1 - date.year, 4);
  out += '-';
  append_padded(out, date.month, 2);
  out += '-';
  append_padded(out, date.day, 2);
}

void append_clock(std::string& out, uint64_t micros) {
  append_padded(out, micros / kMicrosPerHour, 2);
  out += ':';
  append_padded(out, micros / kMicrosPerMinute % 60, 2);
  out += ':';
  append_padded(out, micros / kMicrosPerSecond % 60, 2);
  if (micros % kMicrosPerSecond == 0) return;
  out += '.';
  append_padded(out, micros % kMicrosPerSecond, 6);
  while (out.back() == '0') out.pop_back();
}

}  // namespace

int32_t checked_date(int64_t days) {
  if (days < kFirstDate || days > kLastDate) throw Error(SqlState::kDatetimeFieldOverflow, "date out of range");
  return static_cast<int32_t>(days);
}

int64_t checked_timestamp(Int128 micros) {
  if (!is_valid_timestamp(micros)) throw Error(SqlState::kDatetimeFieldOverflow, "timestamp out of range");
  return static_cast<int64_t>(micros);
}

int64_t midnight_of(int32_t date) {
  if (is_infinite(date)) return infinite<int64_t>(date > 0);
  if (date > kLastTimestampDate) throw Error(SqlState::kDatetimeFieldOverflow, "date out of range for timestamp");
  return date * kMicrosPerDay;
}

int64_t add_interval(int64_t timestamp, const Interval& interval) {
  if (is_infinite(timestamp)) return timestamp;
  int64_t days = floor_divide(timestamp, kMicrosPerDay);
  if (interval.months != 0) {
    CivilDate date = civil_from_days(days);
    const int64_t months = int64_t{date.year} * 12 + date.month - 1 + interval.months;
    date.year = static_cast<int32_t>(floor_divide(months, 12));
    date.month = static_cast<int32_t>(floor_modulo(months, 12)) + 1;
    date.day = std::min(date.day, days_in_month(date.year, date.month));
    days = days_from_civil(date);
  }
  return checked_timestamp(Int128{days + interval.days} * kMicrosPerDay + floor_modulo(timestamp, kMicrosPerDay) +
                           interval.micros);
}

void append_utc_offset(std::string& out, int32_t seconds_east) {
  out += seconds_east < 0 ? '-' : '+';
  const int32_t seconds = std::abs(seconds_east);
  append_padded(out, seconds / 3600, 2);
  if (seconds % 3600 != 0) append_padded(out += ':', seconds / 60 % 60, 2);
  if (seconds % 60 != 0) append_padded(out += ':', seconds % 60, 2);
}

void append_date(std::string& out, int32_t days) {
  if (is_infinite(days)) return void(out += days < 0 ? "-infinity" : "infinity");
  const CivilDate date = civil_from_days(days);
  append_civil(out, date);
  if (date.year <= 0) out += " BC";
}

void append_time(std::string& out, int64_t micros) { append_clock(out, micros); }

void append_timestamp(std::string& out, int64_t local, std::optional<int32_t> utc_offset) {
  if (is_infinite(local)) return void(out += local < 0 ? "-infinity" : "infinity");
  const CivilDate date = civil_from_days(floor_divide(local, kMicrosPerDay));
  append_civil(out, date);
  append_clock(out += ' ', floor_modulo(local, kMicrosPerDay));
  if (utc_offset) append_utc_offset(out, *utc_offset);
  if (date.year <= 0) out += " BC";
}

void append_interval(std::string& out, const Interval& interval) {
  const size_t start = out.size();
  bool after_negative = false;
  const auto begin_part = [&](int64_t value) {
    if (out.size() > start) out += ' ';
    if (after_negative && value > 0) out += '+';
    after_negative = value < 0;
  };
  const auto append_part = [&](int32_t value, std::string_view unit) {
    if (value == 0) return;
    begin_part(value);
    append_integer(out, value);
    out.append(unit).append(value == 1 ? "" : "s");
  };
  append_part(interval.months / 12, " year");
  append_part(interval.months % 12, " mon");
  append_part(interval.days, " day");
  if (interval.micros == 0 && out.size() > start) return;
  begin_part(interval.micros);
  if (interval.micros < 0) out += '-';
  append_clock(out, interval.micros < 0 ? -static_cast<uint64_t>(interval.micros) : interval.micros);
}

}  // namespace tenon
