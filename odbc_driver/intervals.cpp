#include "odbc_driver/intervals.h"

#include <algorithm>
#include <array>

#include "core/names.h"
#include "types/numbers/scaled.h"
#include "types/times/datetime.h"

namespace tenon::odbc {
namespace {

constexpr int kMicroDigits = 6;
constexpr int kMostFieldDigits = 9;

enum IntervalField : uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

struct FieldFacts {
  std::string_view name;
  int64_t unit;    // in months or in microseconds
  char separator;  // before it in a literal
};

constexpr std::array<FieldFacts, 6> kFieldFacts{{{"year", 12, 0},
                                                 {"month", 1, '-'},
                                                 {"day", kMicrosPerDay, 0},
                                                 {"hour", kMicrosPerHour, ' '},
                                                 {"minute", kMicrosPerMinute, ':'},
                                                 {"second", kMicrosPerSecond, ':'}}};

struct Qualifier {
  int first;
  int last;

  [[nodiscard]] bool counts_months() const { return first <= kMonth; }
  bool operator==(const Qualifier&) const = default;
};

// In the order of their codes.
constexpr std::array<Qualifier, 13> kQualifiers{{{kYear, kYear},
                                                 {kMonth, kMonth},
                                                 {kDay, kDay},
                                                 {kHour, kHour},
                                                 {kMinute, kMinute},
                                                 {kSecond, kSecond},
                                                 {kYear, kMonth},
                                                 {kDay, kHour},
                                                 {kDay, kMinute},
                                                 {kDay, kSecond},
                                                 {kHour, kMinute},
                                                 {kHour, kSecond},
                                                 {kMinute, kSecond}}};

Qualifier qualifier_of(SQLSMALLINT code) { return kQualifiers.at(code - SQL_INTERVAL_YEAR); }

template <typename Struct>
auto& field_in(Struct& value, int field) {
  auto& time = value.intval.day_second;
  return *std::array{&value.intval.year_month.year,
                     &value.intval.year_month.month,
                     &time.day,
                     &time.hour,
                     &time.minute,
                     &time.second}[field];
}

Error field_overflow() { return {SqlState::kIntervalFieldOverflow, "the value does not fit the interval's fields"}; }

// `amount` is in months or in microseconds.
Interval interval_of_amount(Int128 amount, Qualifier qualifier) {
  const Int128 days = qualifier.first == kDay ? amount / kMicrosPerDay : 0;
  const Int128 rest = amount - days * kMicrosPerDay;
  const auto fits = [](Int128 value, int64_t most) { return value <= most && value >= -most; };
  if (!fits(days, INT32_MAX) || !fits(rest, qualifier.counts_months() ? INT32_MAX : INT64_MAX)) throw field_overflow();
  if (qualifier.counts_months()) return {static_cast<int32_t>(amount), 0, 0};
  return {0, static_cast<int32_t>(days), static_cast<int64_t>(rest)};
}

Int128 amount_of(const Interval& interval, Qualifier qualifier) {
  const Int128 micros = Int128{interval.days} * kMicrosPerDay + interval.micros;
  if (qualifier.counts_months() ? micros != 0 : interval.months != 0) {
    throw Error(kBadCastText, "an interval of months and one of days or time do not convert to each other");
  }
  return qualifier.counts_months() ? interval.months : micros;
}

// Only the first field may reach the unit of the one before it.
bool fits_field(int64_t count, int field, Qualifier qualifier) {
  return field == qualifier.first || count < kFieldFacts[field - 1].unit / kFieldFacts[field].unit;
}

std::optional<Interval> parse_interval_value(std::string_view text, Qualifier qualifier, bool negative) {
  text = trim_blanks(text);
  negative ^= take_sign(text);
  Int128 amount = 0;
  for (int field = qualifier.first; field <= qualifier.last; ++field) {
    if (field != qualifier.first && !take_char(text, kFieldFacts[field].separator)) return std::nullopt;
    int64_t count = 0;
    if (parse_integer(take_while(text, is_digit), count) != Parsed::kOk || !fits_field(count, field, qualifier)) {
      return std::nullopt;
    }
    amount += Int128{count} * kFieldFacts[field].unit;
  }
  if (qualifier.last == kSecond && take_char(text, '.')) {
    std::string digits(take_while(text, is_digit));
    digits.resize(kMicroDigits + 1, '0');
    amount += (small_number(digits) + 5) / 10;
  }
  return text.empty() ? std::optional(interval_of_amount(negative ? -amount : amount, qualifier)) : std::nullopt;
}

std::string take_word(std::string_view& text) {
  take_while(text, is_blank);
  const std::string_view word = take_while(text, is_letter);
  take_while(text, is_blank);
  return ascii_lower(word);
}

// A field's name, and any precision after it, which limits nothing in Tenon's interval. -1 for anything else.
int take_field(std::string_view& text) {
  const std::string name = take_word(text);
  if (take_char(text, '(')) {
    take_while(text, [](char c) { return is_digit(c) || is_blank(c) || c == ','; });
    if (!take_char(text, ')')) return -1;
    take_while(text, is_blank);
  }
  const auto* found = std::find_if(kFieldFacts.begin(), kFieldFacts.end(), [&](auto& f) { return f.name == name; });
  return found == kFieldFacts.end() ? -1 : static_cast<int>(found - kFieldFacts.begin());
}

int fraction_digits(const CType& type) { return std::clamp<int>(type.precision, 0, kMostFieldDigits); }

}  // namespace

bool has_one_field(SQLSMALLINT code) { return qualifier_of(code).first == qualifier_of(code).last; }

std::optional<Interval> parse_interval_literal(std::string_view text) {
  if (take_word(text) != "interval") return std::nullopt;
  const bool negative = take_sign(text);
  take_while(text, is_blank);
  if (!take_char(text, '\'')) return std::nullopt;
  const std::string_view value = take_while(text, [](char c) { return c != '\''; });
  take_char(text, '\'');
  Qualifier qualifier{.first = take_field(text)};
  qualifier.last = text.empty() ? qualifier.first : take_word(text) == "to" ? take_field(text) : -1;
  if (!text.empty() || std::find(kQualifiers.begin(), kQualifiers.end(), qualifier) == kQualifiers.end()) {
    return std::nullopt;
  }
  return parse_interval_value(value, qualifier, negative);
}

Interval interval_of_text(std::string_view text, SQLSMALLINT code) {
  text = trim_blanks(text);
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  if (const std::optional<Interval> literal = parse_interval_literal(text)) return *literal;
  if (const std::optional<Interval> value = parse_interval_value(text, qualifier_of(code), false)) return *value;
  // PostgreSQL would take a bare number for seconds.
  Interval interval{};
  if (split_number(text) || parse_interval(text, interval) != Parsed::kOk) {
    throw Error(kBadCastText, "the text is not an interval");
  }
  return interval;
}

std::string interval_text(const Interval& interval) {
  std::string text;
  append_interval(text, interval);
  return text;
}

bool to_interval_struct(const Interval& interval, const CType& type, SQL_INTERVAL_STRUCT& out) {
  const Qualifier qualifier = qualifier_of(type.code);
  const Int128 amount = amount_of(interval, qualifier);
  Int128 rest = amount < 0 ? -amount : amount;
  if (rest / kFieldFacts[qualifier.first].unit >= kPowersOfTen[std::clamp(type.leading_digits, 1, kMostFieldDigits)]) {
    throw field_overflow().hint("Raise SQL_DESC_DATETIME_INTERVAL_PRECISION, which is {}.", type.leading_digits);
  }
  out = {static_cast<SQLINTERVAL>(subcode(type.code)), static_cast<SQLSMALLINT>(amount < 0 ? SQL_TRUE : SQL_FALSE)};
  out.intval.day_second = {};
  for (int field = qualifier.first; field <= qualifier.last; ++field) {
    field_in(out, field) = static_cast<SQLUINTEGER>(rest / kFieldFacts[field].unit);
    rest %= kFieldFacts[field].unit;
  }
  if (qualifier.last != kSecond) return rest == 0;
  rest *= kPowersOfTen[fraction_digits(type)];
  out.intval.day_second.fraction = static_cast<SQLUINTEGER>(rest / kMicrosPerSecond);
  return rest % kMicrosPerSecond == 0;
}

Interval from_interval_struct(const SQL_INTERVAL_STRUCT& value, const CType& type) {
  const Qualifier qualifier = qualifier_of(type.code);
  Int128 amount = 0;
  for (int field = qualifier.first; field <= qualifier.last; ++field) {
    if (!fits_field(field_in(value, field), field, qualifier)) throw field_overflow();
    amount += Int128{field_in(value, field)} * kFieldFacts[field].unit;
  }
  if (qualifier.last == kSecond) {
    const Int128 fraction = value.intval.day_second.fraction;
    const Int128 one = kPowersOfTen[fraction_digits(type)];
    if (fraction >= one || fraction * kMicrosPerSecond % one != 0) throw field_overflow();
    amount += fraction * kMicrosPerSecond / one;
  }
  return interval_of_amount(value.interval_sign == SQL_FALSE ? amount : -amount, qualifier);
}

Interval interval_of_count(Int128 millionths, SQLSMALLINT code, bool& exact) {
  const Qualifier qualifier = qualifier_of(code);
  if (qualifier.first == kSecond) return interval_of_amount(millionths, qualifier);
  if (!fits_precision(millionths, Type::kMaxInt64Precision + kMicroDigits)) throw field_overflow();
  exact &= millionths % kMicrosPerSecond == 0;
  return interval_of_amount(millionths / kMicrosPerSecond * kFieldFacts[qualifier.first].unit, qualifier);
}

Int128 count_of_interval(const Interval& interval, SQLSMALLINT code) {
  const Qualifier qualifier = qualifier_of(code);
  return amount_of(interval, qualifier) * kMicrosPerSecond / kFieldFacts[qualifier.first].unit;
}

}  // namespace tenon::odbc
