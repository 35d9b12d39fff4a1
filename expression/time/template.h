// The templates of to_char, to_date and to_timestamp, such as 'FMDay, DD Mon YYYY', cut into their parts.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace tenon::expression {

enum class TimeField : uint8_t {
  kLiteral,
  kSeparator,  // a blank or a punctuation mark outside quotes
  kFixed,      // FX
  // Those from here to kZoneMinute are numbers.
  kHour12,
  kHour24,
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond,
  kFraction,
  kSecondOfDay,
  kYear,
  kYearWithComma,
  kIsoYear,
  kCentury,
  kQuarter,
  kMonth,
  kWeekOfYear,
  kWeekOfMonth,
  kIsoWeek,
  kDayOfYear,
  kIsoDayOfYear,
  kDayOfMonth,
  kJulianDay,
  kDayOfWeek,
  kIsoDayOfWeek,
  kZoneMinute,
  kZoneHour,
  kZoneOffset,
  kZoneName,
  kMeridiem,
  kEra,
  kMonthName,
  kDayName,
  kRomanMonth,
};

enum class Ordinal : uint8_t { kNone, kCapitals, kSmall };

struct TimePart {
  TimeField field = TimeField::kLiteral;
  std::string text;        // as written, without modifiers; a name follows its letter case and its full stops
  int width = 0;           // of a number, its usual digits; of a name, the letters that are kept and padded to
  bool unpadded = false;   // FM
  bool localized = false;  // TM, which under the C locale only leaves names unpadded
  Ordinal ordinal = Ordinal::kNone;

  [[nodiscard]] bool is_pattern() const { return field > TimeField::kSeparator; }
  [[nodiscard]] bool is_number() const { return field >= TimeField::kHour12 && field <= TimeField::kZoneMinute; }
};

struct TimeTemplate {
  explicit TimeTemplate(std::string_view text);

  bool is_empty;
  bool is_exact = false;  // as the SQL standard reads: the text has each of its characters, and no others
  std::vector<TimePart> parts;
};

// A blank, or a punctuation mark of ASCII.
[[nodiscard]] bool is_separator(char c);

inline constexpr std::array<std::string_view, 12> kMonthNames = {"January",   "February", "March",    "April",
                                                                 "May",       "June",     "July",     "August",
                                                                 "September", "October",  "November", "December"};
inline constexpr std::array<std::string_view, 7> kDayNames = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                              "Thursday", "Friday", "Saturday"};

}  // namespace tenon::expression
