#include "core/zone_abbreviations.h"

#include <cctz/time_zone.h>

#include "core/calendar.h"
#include "core/posix_zone.h"

namespace tenon {

ZoneAbbreviations abbreviations_of(const TimeZone& zone) {
  const std::string name = zone.name();
  if (cctz::time_zone rules; cctz::load_time_zone(name, &rules)) {
    return [rules](int64_t utc) {
      return rules.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(floor_divide(utc, kMicrosPerSecond)))).abbr;
    };
  }
  return [name, posix = PosixZone::parse(name)](int64_t utc) {
    return posix ? posix->abbreviation(floor_divide(utc, kMicrosPerSecond)) : name;
  };
}

}  // namespace tenon
