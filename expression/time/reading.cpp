#include "expression/time/reading.h"

#include <charconv>

#include "core/error.h"
#include "expression/functions/template_text.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum TimeField;
using std::string_view;

Calendar calendar_of(TimeField field) {
  switch (field) {
    case kIsoYear:
    case kIsoWeek:
    case kIsoDayOfYear:
    case kIsoDayOfWeek: return Calendar::kIsoWeeks;
    case kYear:
    case kYearWithComma:
    case kMonth:
    case kMonthName:
    case kRomanMonth:
    case kWeekOfYear:
    case kWeekOfMonth:
    case kDayOfYear:
    case kDayOfMonth:
    case kDayOfWeek: return Calendar::kGregorian;
    default: return Calendar::kUnknown;
  }
}

// The year with these last digits that is nearest to 2020.
int32_t completed_year(int32_t digits) {
  if (digits >= 1000) return digits;
  if (digits >= 100) return digits + (digits < 520 ? 2000 : 1000);
  return digits + (digits < 70 ? 2000 : 1900);
}

class Reader {
 public:
  Reader(string_view text, const TimeTemplate& layout)
      : rest_(text), parts_(layout.parts), is_exact_(layout.is_exact), fixed_(is_exact_) {}

  ReadFields run() {
    for (; at_ < parts_.size() && !rest_.empty(); ++at_) {
      if (part().field != kFixed && (part().is_pattern() || at_ == 0)) skip_blanks();
      if (part().is_pattern()) {
        read_pattern();
        spare_ = 0;
        skip_blanks();
      } else {
        skip_literal();
      }
    }
    if (is_exact_ && at_ < parts_.size())
      throw Error(SqlState::kInvalidDatetimeFormat, "input string is too short for datetime format");
    if (is_exact_ && !trim_blanks(rest_).empty())
      throw Error(SqlState::kInvalidDatetimeFormat, "trailing characters remain in input string after datetime format");
    return fields_;
  }

 private:
  [[nodiscard]] const TimePart& part() const { return parts_[at_]; }

  [[nodiscard]] Error invalid_value(string_view text) const {
    return {SqlState::kInvalidDatetimeFormat, "invalid value \"{}\" for \"{}\"", text, part().text};
  }

  void skip_blanks() {
    if (!fixed_) spare_ += std::ssize(take_while(rest_, is_blank));
  }

  // The template's own characters only count those of the text, whatever they are.
  void skip_literal() {
    if (is_exact_ && !rest_.starts_with(part().text))
      throw Error(SqlState::kInvalidDatetimeFormat, "unmatched format character \"{}\"", part().text);
    if (part().field == kSeparator && !fixed_) {
      !rest_.empty() && is_separator(rest_[0]) ? rest_.remove_prefix(1) : void(--spare_);
      return;
    }
    for (int32_t count = character_count(part().text); count > 0; --count) {
      !fixed_&& spare_ > 0 ? void(--spare_) : void(take_character(rest_));
    }
  }

  // A number that another follows at once must have exactly its usual digits.
  [[nodiscard]] bool has_fixed_width() const {
    if (part().unpadded || part().ordinal != Ordinal::kNone || at_ + 1 == parts_.size()) return false;
    const TimePart& next = parts_[at_ + 1];
    return next.is_pattern() ? next.is_number() : is_digit(next.text[0]);
  }

  int32_t take_integer(size_t most) {
    const string_view usual = rest_.substr(0, prefix_size(rest_, part().width));
    string_view text = rest_.substr(0, most);
    const bool negative = take_sign(text);
    const string_view digits = take_while(text, is_digit);
    if (digits.empty()) throw invalid_value(usual);
    int32_t number = 0;
    if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc()) {
      throw Error(SqlState::kDatetimeFieldOverflow, "value for \"{}\" in source string is out of range", part().text);
    }
    rest_.remove_prefix(digits.end() - rest_.begin());
    return negative ? -number : number;
  }

  struct Number {
    int32_t value;
    int64_t size;  // in the text
  };

  Number take_number() {
    const size_t size_before = rest_.size();
    take_while(rest_, is_blank);
    const string_view start = rest_;
    const bool exact = has_fixed_width();
    const int32_t value = take_integer(exact ? part().width : string_view::npos);
    if (exact && std::ssize(start) - std::ssize(rest_) < part().width) {
      throw invalid_value(start.substr(0, prefix_size(start, part().width)))
          .detail("The field needs {} characters.", part().width)
          .hint("If the text's fields vary in width, put FM before the pattern.");
    }
    return {value, static_cast<int64_t>(size_before - rest_.size())};
  }

  // In millionths or thousandths, as `digits` says: .3 is 300 milliseconds.
  int32_t take_fraction(int digits) {
    const auto [value, size] = take_number();
    return size < digits ? value * static_cast<int32_t>(kPowersOfTen[digits - size]) : value;
  }

  int32_t take_year() {
    const auto [value, size] = take_number();
    fields_.year_is_short = part().width <= 2;
    return part().width < 4 && size < 4 ? completed_year(value) : value;
  }

  int32_t take_year_with_comma() {
    const int64_t thousands = take_integer(string_view::npos);
    if (!take_char(rest_, ',')) throw invalid_value(rest_);
    fields_.year_is_short = false;
    return static_cast<int32_t>(std::clamp<int64_t>(thousands * 1000 + take_integer(3), -INT32_MAX, INT32_MAX));
  }

  bool take_word(string_view word) {
    const auto same = [](char a, char b) { return a == b || (is_letter(a) && (a ^ b) == 0x20); };
    if (rest_.size() < word.size() || !std::equal(word.begin(), word.end(), rest_.begin(), same)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  [[nodiscard]] Error unknown_name() const { return invalid_value(rest_.substr(0, rest_.find(' '))); }

  // The name's place in `names`, from 0.
  int32_t take_name(std::span<const string_view> names) {
    for (int32_t i = 0; i < std::ssize(names); ++i) {
      if (take_word(names[i].substr(0, part().width))) return i;
    }
    throw unknown_name();
  }

  // 0 for the first of two names of two letters, 1 for the second.
  int32_t take_either(string_view first, string_view second) {
    for (const string_view name : {first, second}) {
      if (take_word(part().width == 2 ? std::string(name) : std::string{name[0], '.', name[1], '.'}))
        return name == second;
    }
    throw unknown_name();
  }

  // From XII down, each numeral comes before those that it starts with.
  int32_t take_roman_month() {
    for (int32_t month = 12; month > 0; --month) {
      if (take_word(roman_numeral(month))) return month;
    }
    throw unknown_name();
  }

  // A minus sign may have been taken for a separator.
  void read_zone_sign() {
    const bool skipped_minus = spare_ > 0 && *(rest_.data() - 1) == '-';
    const bool has_sign = rest_.starts_with('+') || rest_.starts_with('-') || rest_.starts_with(' ');
    fields_.zone_sign = (has_sign ? take_character(rest_) == "-" : skipped_minus) ? -1 : 1;
  }

  void set(int32_t& field, int32_t value) const {
    if (field != 0 && field != value) {
      throw Error(SqlState::kInvalidDatetimeFormat, "conflicting values for \"{}\" field in formatting string",
                  part().text);
    }
    field = value;
  }

  void read_pattern() {
    if (const Calendar calendar = calendar_of(part().field); calendar != Calendar::kUnknown) {
      if (fields_.calendar != Calendar::kUnknown && fields_.calendar != calendar) {
        throw Error(SqlState::kInvalidDatetimeFormat, "invalid combination of date conventions")
            .hint("Use either Gregorian patterns or those of ISO weeks.");
      }
      fields_.calendar = calendar;
    }
    fields_.twelve_hour_clock |= part().field == kHour12 || part().field == kMeridiem;
    read_value();
    if (part().is_number() && part().field != kZoneMinute && part().ordinal != Ordinal::kNone)
      rest_.remove_prefix(prefix_size(rest_, 2));
  }

  void read_value() {
    switch (part().field) {
      case kHour12:
      case kHour24: return set(fields_.hour, take_number().value);
      case kMinute: return set(fields_.minute, take_number().value);
      case kSecond: return set(fields_.second, take_number().value);
      case kMillisecond: return set(fields_.millisecond, take_fraction(3));
      case kFraction: fields_.fraction_digits = part().width; [[fallthrough]];
      case kMicrosecond: return set(fields_.microsecond, take_fraction(6));
      case kSecondOfDay: return set(fields_.second_of_day, take_number().value);
      case kYear:
      case kIsoYear: return set(fields_.year, take_year());
      case kYearWithComma: return set(fields_.year, take_year_with_comma());
      case kCentury: return set(fields_.century, take_number().value);
      case kQuarter: return void(take_number());  // it could only contradict the month
      case kMonth: return set(fields_.month, take_number().value);
      case kMonthName: return set(fields_.month, take_name(kMonthNames) + 1);
      case kRomanMonth: return set(fields_.month, take_roman_month());
      case kWeekOfYear:
      case kIsoWeek: return set(fields_.week_of_year, take_number().value);
      case kWeekOfMonth: return set(fields_.week_of_month, take_number().value);
      case kDayOfYear:
      case kIsoDayOfYear: return set(fields_.day_of_year, take_number().value);
      case kDayOfMonth: return set(fields_.day_of_month, take_number().value);
      case kJulianDay: return set(fields_.julian_day, take_number().value);
      case kDayOfWeek: return set(fields_.day_of_week, take_number().value);
      case kIsoDayOfWeek: return set(fields_.day_of_week, std::min(take_number().value, 7) % 7 + 1);
      case kDayName: return set(fields_.day_of_week, take_name(kDayNames) + 1);
      case kMeridiem: return set(fields_.afternoon, take_either("AM", "PM"));
      case kEra: return set(fields_.before_christ, take_either("AD", "BC"));
      case kZoneHour: read_zone_sign(); return set(fields_.zone_hour, take_number().value);
      case kZoneMinute:
        if (fields_.zone_sign == 0) fields_.zone_sign = 1;
        return set(fields_.zone_minute, take_number().value);
      case kFixed: fixed_ = true; return;
      default:
        throw Error(SqlState::kFeatureNotSupported, "formatting field \"{}\" is only supported in to_char",
                    part().text);
    }
  }

  string_view rest_;
  const std::vector<TimePart>& parts_;
  size_t at_ = 0;
  bool is_exact_;
  bool fixed_;
  int64_t spare_ = 0;  // how many more characters have been skipped since the last pattern than the template has
  ReadFields fields_;
};

}  // namespace

ReadFields read_fields(string_view text, const TimeTemplate& layout) { return Reader(text, layout).run(); }

}  // namespace tenon::expression
