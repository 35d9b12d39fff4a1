#include "expression/functions/zone_argument.h"

#include "core/names.h"
#include "core/parse.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

// An abbreviation stands for fixed hours east of UTC, even where a zone with summer time has the same name.
// Each lies between two spaces.
constexpr std::pair<std::string_view, std::string_view> kAbbreviations[] = {
    {"-10", " hst taht "},
    {"-9", " akst "},
    {"-8", " akdt pst "},
    {"-7", " mst pdt "},
    {"-6", " cst mdt "},
    {"-5", " cdt cot est pet "},
    {"-4", " amt ast bot edt "},
    {"-3.5", " nst "},
    {"-3", " adt brt clst pyst uyt wgt "},
    {"-2.5", " ndt "},
    {"-2", " brst fnt wgst "},
    {"-1", " azot "},
    {"0", " azost ut wet z zulu "},
    {"1", " bst cet met mez wat "},
    {"2", " cest eet ist mest mesz sast "},
    {"3", " eat eest idt msk "},
    {"3.5", " irt "},
    {"4", " msd mut "},
    {"4.5", " aft "},
    {"5", " mvt pkt tjt uzt "},
    {"5.75", " npt "},
    {"6", " bdt btt "},
    {"6.5", " mmt "},
    {"7", " ict "},
    {"8", " awst bnt hkt myt pht sgt "},
    {"9", " jst kst "},
    {"9.5", " acst "},
    {"10", " aest pgt "},
    {"10.5", " acdt "},
    {"11", " aedt "},
    {"12", " fjt nzst nzt "},
    {"13", " nzdt tot "},
};

TimeZone look_up(std::string_view name) {
  const std::string word = " " + ascii_lower(name) + " ";
  for (const auto& [hours, names] : kAbbreviations) {
    if (names.find(word) != std::string_view::npos && name.find(' ') == std::string_view::npos)
      return TimeZone::named(hours);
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
