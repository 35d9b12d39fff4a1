// The operators and functions of time with time zone.
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/time/calendar.h"
#include "expression/time/intervals.h"
#include "expression/time/zone_argument.h"
#include "types/times/time_with_zone.h"

namespace tenon::expression {
namespace {

using enum TypeId;

int64_t shift_zoned_time(int64_t stored, Interval by) {
  const TimeWithZone time = TimeWithZone::unpack(stored);
  return TimeWithZone{floor_modulo(time.micros + by.micros % kMicrosPerDay, kMicrosPerDay), time.seconds_east}.pack();
}

int64_t zoned_time_on(int32_t date, int64_t stored) {
  const TimeWithZone time = TimeWithZone::unpack(stored);
  return add_interval(midnight_of(date), {0, 0, time.micros - time.seconds_east * kMicrosPerSecond});
}

// A zone has the offset that it has when the statement begins.
void refine_zoned_time_change(Binding& binding) {
  binding.kernel = [given = ZoneArgument(binding, 0)](const Call& call) {
    ZoneArgument zones = given;
    const int64_t now = call.context.transaction_time;
    return map_rows<int64_t, std::string_view, int64_t>(call, [&](std::string_view name, int64_t stored) {
      return TimeWithZone::unpack(stored).moved_to(zones.named(name).to_local(now) - now).pack();
    });
  };
}

}  // namespace

void add_zoned_times(Registry& registry) {
  const Overload later = overload({kTimeTz, kInterval}, kTimeTz, shift_zoned_time, kInfallible);
  const Overload on_date = overload({kDate, kTimeTz}, kTimestampTz, zoned_time_on);
  registry.add("+", "", {later, commuted(later), on_date, commuted(on_date)});
  registry.add("-", "",
               {overload(
                   {kTimeTz, kInterval}, kTimeTz,
                   +[](int64_t stored, Interval by) { return shift_zoned_time(stored, negate(by)); })});
  registry.add("timezone", "",
               {refined({kText, kTimeTz}, kTimeTz, refine_zoned_time_change),
                overload(
                    {kInterval, kTimeTz}, kTimeTz, +[](Interval zone, int64_t stored) {
                      return TimeWithZone::unpack(stored).moved_to(offset_of(zone)).pack();
                    })});
}

}  // namespace tenon::expression
