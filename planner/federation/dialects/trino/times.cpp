// Dates and timestamps.
#include "planner/federation/dialects/trino/forms.h"

namespace tenon::planner::federation::trino {
namespace {

using expression::Unit;

std::string added(std::string_view unit, int64_t count, const std::string& moment) {
  return count == 0 ? moment : fmt::format("date_add('{}', {}, {})", unit, count, moment);
}

}  // namespace

std::string wall_clock(const Call& call, size_t arg) {
  const TypeId id = call.type(arg).id;
  call.require(id == TypeId::kDate || id == TypeId::kTimestamp || id == TypeId::kTimestampTz);
  if (id != TypeId::kTimestampTz) return cast_to(call.arg(arg), TypeId::kTimestamp);
  require_utc(call);
  return cast_to(fmt::format("at_timezone({}, 'UTC')", call.arg(arg)), TypeId::kTimestamp);
}

std::string from_wall_clock(const Call& call, const std::string& timestamp) {
  if (call.expr.type.id == TypeId::kDate) return cast_to(timestamp, TypeId::kDate);
  if (call.expr.type.id == TypeId::kTimestamp) return timestamp;
  require_utc(call);
  return fmt::format("with_timezone({}, 'UTC')", timestamp);
}

std::string add_days(const Call& call) {
  const size_t date = shifted_argument(call);
  return fmt::format("date_add('day', {}{}, {})", call.id() == FunctionId::kSubtractDays ? "- " : "",
                     call.arg(1 - date), call.arg(date));
}

std::string add_interval(const Call& call) {
  constexpr int64_t kMicrosPerMilli = 1000;
  const Interval span = added_interval(call);
  call.require(span.micros % kMicrosPerMilli == 0);
  const std::string by_days =
      added("day", span.days, added("month", span.months, wall_clock(call, shifted_argument(call))));
  return from_wall_clock(call, added("millisecond", span.micros / kMicrosPerMilli, by_days));
}

std::string time_field(const Call& call) {
  // Trino has a year 0, which is 1 BC here.
  static const std::map<Unit, std::string_view> kFields{{Unit::kYear, "year({0}) - IF(year({0}) < 1, 1, 0)"},
                                                        {Unit::kQuarter, "quarter({})"},
                                                        {Unit::kMonth, "month({})"},
                                                        {Unit::kWeek, "week({})"},
                                                        {Unit::kDay, "day({})"},
                                                        {Unit::kDayOfYear, "day_of_year({})"},
                                                        {Unit::kDayOfWeek, "day_of_week({}) % 7"},
                                                        {Unit::kIsoDayOfWeek, "day_of_week({})"},
                                                        {Unit::kHour, "hour({})"},
                                                        {Unit::kMinute, "minute({})"}};
  const std::string_view field = form_of_unit(call, kFields);
  const std::string moment = call.type(1).id == TypeId::kDate ? call.arg(1) : wall_clock(call, 1);
  return cast_to(fmt::format(fmt::runtime(field), moment), call.expr.type);
}

std::string time_truncation(const Call& call) {
  static const std::map<Unit, std::string_view> kUnits{
      {Unit::kYear, "year"}, {Unit::kQuarter, "quarter"}, {Unit::kMonth, "month"},   {Unit::kWeek, "week"},
      {Unit::kDay, "day"},   {Unit::kHour, "hour"},       {Unit::kMinute, "minute"}, {Unit::kSecond, "second"}};
  return from_wall_clock(call, fmt::format("date_trunc('{}', {})", form_of_unit(call, kUnits), wall_clock(call, 1)));
}

}  // namespace tenon::planner::federation::trino
