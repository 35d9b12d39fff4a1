#include "expression/functions/time_template.h"

#include "core/error.h"
#include "expression/functions/template_text.h"

namespace tenon::expression {
namespace {

using enum TimeField;

struct Pattern {
  std::string_view word;
  TimeField field;
  int width;
};

// A word comes before those that it starts with.
constexpr Pattern kPatterns[] = {{"YYYY", kYear, 4},
                                 {"YYY", kYear, 3},
                                 {"YY", kYear, 2},
                                 {"Y,YYY", kYearWithComma, 4},
                                 {"Y", kYear, 1},
                                 {"MM", kMonth, 2},
                                 {"MONTH", kMonthName, 9},
                                 {"Month", kMonthName, 9},
                                 {"MON", kMonthName, 3},
                                 {"Mon", kMonthName, 3},
                                 {"RM", kRomanMonth, 4},
                                 {"DDD", kDayOfYear, 3},
                                 {"DD", kDayOfMonth, 2},
                                 {"DAY", kDayName, 9},
                                 {"Day", kDayName, 9},
                                 {"DY", kDayName, 3},
                                 {"Dy", kDayName, 3},
                                 {"D", kDayOfWeek, 1},
                                 {"HH24", kHour24, 2},
                                 {"HH12", kHour12, 2},
                                 {"HH", kHour12, 2},
                                 {"MI", kMinute, 2},
                                 {"SSSSS", kSecondOfDay, 5},
                                 {"SSSS", kSecondOfDay, 4},
                                 {"SS", kSecond, 2},
                                 {"MS", kMillisecond, 3},
                                 {"US", kMicrosecond, 6},
                                 {"FF1", kFraction, 1},
                                 {"FF2", kFraction, 2},
                                 {"FF3", kFraction, 3},
                                 {"FF4", kFraction, 4},
                                 {"FF5", kFraction, 5},
                                 {"FF6", kFraction, 6},
                                 {"AM", kMeridiem, 2},
                                 {"PM", kMeridiem, 2},
                                 {"A.M.", kMeridiem, 4},
                                 {"P.M.", kMeridiem, 4},
                                 {"AD", kEra, 2},
                                 {"BC", kEra, 2},
                                 {"A.D.", kEra, 4},
                                 {"B.C.", kEra, 4},
                                 {"IYYY", kIsoYear, 4},
                                 {"IYY", kIsoYear, 3},
                                 {"IY", kIsoYear, 2},
                                 {"IW", kIsoWeek, 2},
                                 {"IDDD", kIsoDayOfYear, 3},
                                 {"ID", kIsoDayOfWeek, 1},
                                 {"I", kIsoYear, 1},
                                 {"WW", kWeekOfYear, 2},
                                 {"W", kWeekOfMonth, 1},
                                 {"Q", kQuarter, 1},
                                 {"CC", kCentury, 2},
                                 {"J", kJulianDay, 1},
                                 {"TZH", kZoneHour, 2},
                                 {"TZM", kZoneMinute, 2},
                                 {"TZ", kZoneName, 0},
                                 {"OF", kZoneOffset, 2},
                                 {"FX", kFixed, 0}};

Ordinal take_suffix(std::string_view& text) {
  if (text.starts_with("SP")) throw not_supported("the template modifier SP");
  const bool capitals = text.starts_with('T');
  if (!take_template_word(text, "TH")) return Ordinal::kNone;
  return capitals ? Ordinal::kCapitals : Ordinal::kSmall;
}

TimePart take_part(std::string_view& text) {
  const bool unpadded = take_template_word(text, "FM");
  const bool localized = !unpadded && take_template_word(text, "TM");
  const std::string_view start = text;
  for (const auto& [word, field, width] : kPatterns) {
    if (!take_template_word(text, word)) continue;
    return {field, std::string(start.substr(0, word.size())), width, unpadded, localized, take_suffix(text)};
  }
  const bool separates = !text.empty() && text[0] != '"' && is_separator(text[0]);
  return {separates ? kSeparator : kLiteral, take_template_literal(text)};
}

}  // namespace

bool is_separator(char c) { return is_blank(c) || (c > ' ' && c <= '~' && !is_letter(c) && !is_digit(c)); }

TimeTemplate::TimeTemplate(std::string_view text) : is_empty(text.empty()) {
  while (!text.empty()) {
    TimePart part = take_part(text);
    if (!part.text.empty()) parts.push_back(std::move(part));
  }
}

}  // namespace tenon::expression
