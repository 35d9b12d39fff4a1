#include "core/posix_zone.h"

#include "core/calendar.h"

namespace tenon {
namespace {

constexpr int64_t kSecondsInDay = kMicrosPerDay / kMicrosPerSecond;

std::string take_zone_label(std::string_view& text) {
  if (!take_char(text, '<')) return std::string(take_while(text, is_letter));
  const std::string_view label = take_while(text, [](char c) { return c != '>'; });
  take_char(text, '>');
  return std::string(label);
}

std::optional<int> take_zone_number(std::string_view& text, int least, int most) {
  const std::string_view digits = take_while(text, is_digit);
  const int number = small_number(digits);
  return !digits.empty() && number >= least && number <= most ? std::optional(number) : std::nullopt;
}

// [+-]h[:mm[:ss]]
std::optional<int64_t> take_zone_seconds(std::string_view& text, int most_hours) {
  const int sign = take_sign(text) ? -1 : 1;
  int64_t seconds = 0;
  for (int unit = 3600; unit == 3600 || (unit > 0 && take_char(text, ':')); unit /= 60) {
    const std::optional<int> number = take_zone_number(text, 0, unit == 3600 ? most_hours : 59);
    if (!number) return std::nullopt;
    seconds += *number * unit;
  }
  return sign * seconds;
}

}  // namespace

std::optional<PosixZone::Change> PosixZone::Change::take(std::string_view& text) {
  if (!take_char(text, ',')) return std::nullopt;
  Change change{take_char(text, 'M') ? 'M' : take_char(text, 'J') ? 'J' : ' '};
  if (change.form == 'M') {
    change.month = take_zone_number(text, 1, 12).value_or(0);
    change.week = take_char(text, '.') ? take_zone_number(text, 1, 5).value_or(0) : 0;
    if (change.month == 0 || change.week == 0 || !take_char(text, '.')) return std::nullopt;
  }
  const std::optional<int> day = take_zone_number(text, change.form == 'J' ? 1 : 0, change.form == 'M' ? 6 : 365);
  const std::optional<int64_t> second = take_char(text, '/') ? take_zone_seconds(text, 167) : change.second;
  if (!day || !second) return std::nullopt;
  change.day = *day;
  change.second = *second;
  return change;
}

int64_t PosixZone::Change::on_clock(int year) const {
  constexpr int kFirstOfMarch = 60;
  const int64_t first = days_from_civil({year, std::max(month, 1), 1});
  int64_t later = day;
  if (form == 'J' && !(is_leap_year(year) && day >= kFirstOfMarch)) --later;
  if (form == 'M') {
    later = floor_modulo(day - day_of_week(first), 7) + 7 * (week - 1);
    if (later >= days_in_month(year, month)) later -= 7;
  }
  return (first + later) * kSecondsInDay + second;
}

std::optional<PosixZone> PosixZone::parse(std::string_view text) {
  constexpr int kMostHours = 23;
  PosixZone zone;
  zone.names_[0] = take_zone_label(text);
  const std::optional<int64_t> west = take_zone_seconds(text, kMostHours);
  if (!west) return std::nullopt;
  zone.offsets_ = {-*west, 3600 - *west};
  if (text.empty()) return zone;
  zone.names_[1] = take_zone_label(text);
  if (zone.names_[1].empty()) return std::nullopt;
  if (!text.empty() && text[0] != ',') {
    const std::optional<int64_t> summer_west = take_zone_seconds(text, kMostHours);
    if (!summer_west) return std::nullopt;
    zone.offsets_[1] = -*summer_west;
  }
  if (text.empty()) return zone;
  const std::array changes{Change::take(text), Change::take(text)};
  if (!changes[0] || !changes[1] || !text.empty()) return std::nullopt;
  zone.changes_ = {*changes[0], *changes[1]};
  return zone;
}

bool PosixZone::is_summer(int64_t instant) const {
  if (names_[1].empty()) return false;
  const int year = civil_from_days(floor_divide(instant + offsets_[0], kSecondsInDay)).year;
  const int64_t start = changes_[0].on_clock(year) - offsets_[0];
  const int64_t end = changes_[1].on_clock(year) - offsets_[1];
  return start < end ? instant >= start && instant < end : instant >= start || instant < end;
}

int64_t PosixZone::seconds_east_of_clock(int64_t local) const {
  const int64_t before = seconds_east(local - kSecondsInDay);
  const int64_t after = seconds_east(local + kSecondsInDay);
  return seconds_east(local - after) == after ? after : before;
}

}  // namespace tenon
