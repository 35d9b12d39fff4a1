#include "expression/time/zone_argument.h"

#include "core/abbreviation_table.h"
#include "core/calendar.h"
#include "core/parse.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

TimeZone look_up(std::string_view name) {
  constexpr size_t kLongestName = 255;  // PostgreSQL cuts a name there too
  name = name.substr(0, kLongestName);
  // An abbreviation stands for its fixed offset, even where a zone with summer time has the same name.
  if (const Abbreviation* known = find_abbreviation(name); known != nullptr && known->zone.empty())
    return TimeZone::named(fmt::format("{}", known->seconds_east / 3600.0));
  // TimeZone reads a bare number as SET does, in hours to the east.
  double hours = 0;
  return parse_float(name, hours) == Parsed::kOk ? TimeZone::named("UTC" + std::string(name)) : TimeZone::named(name);
}

}  // namespace

int64_t offset_of(Interval zone) {
  if (zone.months != 0 || zone.days != 0) {
    throw Error(SqlState::kInvalidParameterValue, "an interval time zone must not include months or days");
  }
  return zone.micros / kMicrosPerSecond * kMicrosPerSecond;
}

ZoneArgument::ZoneArgument(const Binding& binding, size_t position) {
  if (const std::optional<std::string> name = constant_text(binding, position)) zones_.emplace(*name, look_up(*name));
}

const TimeZone& ZoneArgument::named(std::string_view name) {
  const auto found = zones_.find(name);
  return found != zones_.end() ? found->second : zones_.emplace(name, look_up(name)).first->second;
}

}  // namespace tenon::expression
