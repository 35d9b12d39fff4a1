// Dates and timestamps.
#include <set>

#include "core/names.h"
#include "planner/trino/functions.h"

namespace tenon::planner::trino {
namespace {

void require_utc(const Call& call) {
  if (call.expr.function->context->zone.name() != "UTC") throw NoForm("a wall-clock time in a zone other than UTC");
}

std::string added(std::string_view unit, int64_t count, const std::string& moment) {
  return count == 0 ? moment : fmt::format("date_add('{}', {}, {})", unit, count, moment);
}

}  // namespace

std::string spell_wall_clock(const Call& call, size_t arg) {
  const TypeId id = call.type(arg).id;
  call.require(id == TypeId::kDate || id == TypeId::kTimestamp || id == TypeId::kTimestampTz);
  if (id != TypeId::kTimestampTz) return cast_to(call.arg(arg), TypeId::kTimestamp);
  require_utc(call);
  return cast_to(fmt::format("at_timezone({}, 'UTC')", call.arg(arg)), TypeId::kTimestamp);
}

std::string spell_from_wall_clock(const Call& call, const std::string& timestamp) {
  if (call.expr.type.id == TypeId::kDate) return cast_to(timestamp, TypeId::kDate);
  if (call.expr.type.id == TypeId::kTimestamp) return timestamp;
  require_utc(call);
  return fmt::format("with_timezone({}, 'UTC')", timestamp);
}

std::string spell_time_arithmetic(const Call& call) {
  constexpr int64_t kMicrosPerMilli = 1000;
  const bool subtracts = call.name() == "-";
  call.require(call.count() == 2 && (subtracts || call.name() == "+"));
  if (call.type(0).id == TypeId::kDate && call.type(1).id == TypeId::kDate)
    return cast_to(fmt::format("date_diff('day', {}, {})", call.arg(1), call.arg(0)), TypeId::kInteger);
  const size_t step = call.type(0).is_integer() || call.type(0).id == TypeId::kInterval ? 0 : 1;
  if (call.type(step).is_integer())
    return fmt::format("date_add('day', {}{}, {})", subtracts ? "- " : "", call.arg(step), call.arg(1 - step));
  call.require(call.type(step).id == TypeId::kInterval);
  const auto span = call.constant(step).get<Interval>();
  call.require(span.micros % kMicrosPerMilli == 0);
  const int64_t sign = subtracts ? -1 : 1;
  const std::string by_days =
      added("day", sign * span.days, added("month", sign * span.months, spell_wall_clock(call, 1 - step)));
  return spell_from_wall_clock(call, added("millisecond", sign * (span.micros / kMicrosPerMilli), by_days));
}

std::string spell_time_field(const Call& call) {
  // Trino has a year 0, which is 1 BC here.
  static const std::map<std::string, std::string_view> kFields{{"year", "year({0}) - IF(year({0}) < 1, 1, 0)"},
                                                               {"quarter", "quarter({})"},
                                                               {"month", "month({})"},
                                                               {"week", "week({})"},
                                                               {"day", "day({})"},
                                                               {"doy", "day_of_year({})"},
                                                               {"dow", "day_of_week({}) % 7"},
                                                               {"isodow", "day_of_week({})"},
                                                               {"hour", "hour({})"},
                                                               {"minute", "minute({})"}};
  const auto field = kFields.find(ascii_lower(call.constant(0).string()));
  call.require(field != kFields.end());
  const std::string moment = call.type(1).id == TypeId::kDate ? call.arg(1) : spell_wall_clock(call, 1);
  return cast_to(fmt::format(fmt::runtime(field->second), moment), call.expr.type);
}

std::string spell_time_truncation(const Call& call) {
  static const std::set<std::string> kUnits{"year", "quarter", "month", "week", "day", "hour", "minute", "second"};
  const std::string unit = ascii_lower(call.constant(0).string());
  call.require(call.count() == 2 && kUnits.contains(unit));
  return spell_from_wall_clock(call, fmt::format("date_trunc('{}', {})", unit, spell_wall_clock(call, 1)));
}

}  // namespace tenon::planner::trino
