#include "core/zone_abbreviations.h"

#include <cctz/time_zone.h>

#include "core/calendar.h"

namespace tenon {

ZoneAbbreviations abbreviations_of(const TimeZone& zone) {
  const std::string name = zone.name();
  if (cctz::time_zone rules; cctz::load_time_zone(name, &rules)) {
    return [rules](int64_t utc) {
      return rules.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(floor_divide(utc, kMicrosPerSecond)))).abbr;
    };
  }
  // A fixed offset is called by the label before it, as in <+03>-03 and UTC+3.
  std::string_view rest = name;
  const std::string_view label = take_char(rest, '<') ? rest.substr(0, rest.find('>')) : take_while(rest, is_letter);
  return [label = std::string(label)](int64_t /*utc*/) { return label; };
}

}  // namespace tenon
