#include "expression/functions/zone_argument.h"

#include "core/names.h"
#include "core/parse.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

// An abbreviation stands for fixed hours east of UTC, even where a zone with summer time has the same name.
constexpr std::pair<std::string_view, std::string_view> kAbbreviations[] = {
    {"z", "0"},    {"wet", "0"},   {"bst", "1"},   {"cet", "1"},   {"met", "1"},   {"cest", "2"}, {"eet", "2"},
    {"sast", "2"}, {"eest", "3"},  {"msk", "3"},   {"hkt", "8"},   {"sgt", "8"},   {"awst", "8"}, {"jst", "9"},
    {"kst", "9"},  {"aest", "10"}, {"aedt", "11"}, {"nzst", "12"}, {"nzdt", "13"}, {"adt", "-3"}, {"ast", "-4"},
    {"edt", "-4"}, {"est", "-5"},  {"cdt", "-5"},  {"cst", "-6"},  {"mdt", "-6"},  {"mst", "-7"}, {"pdt", "-7"},
    {"pst", "-8"}, {"akdt", "-8"}, {"akst", "-9"}, {"hst", "-10"},
};

TimeZone look_up(std::string_view name) {
  for (const auto& [abbreviation, hours] : kAbbreviations) {
    if (equal_ignoring_case(name, abbreviation)) return TimeZone::named(hours);
  }
  // TimeZone reads a bare number as SET does, in hours to the east.
  double hours = 0;
  return parse_float(name, hours) == Parsed::kOk ? TimeZone::named("UTC" + std::string(name)) : TimeZone::named(name);
}

}  // namespace

ZoneArgument::ZoneArgument(const Binding& binding, size_t position) {
  if (const std::optional<std::string> name = constant_text(binding, position)) zones_.emplace(*name, look_up(*name));
}

const TimeZone& ZoneArgument::named(std::string_view name) {
  const auto found = zones_.find(name);
  return found != zones_.end() ? found->second : zones_.emplace(name, look_up(name)).first->second;
}

}  // namespace tenon::expression
