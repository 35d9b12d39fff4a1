// Reads intervals as a sum of quantities, each with its unit.
#include <array>
#include <cmath>

#include "core/names.h"
#include "types/times/datetime.h"

namespace tenon {
namespace {

struct IntervalUnit {
  std::string_view spellings;  // each between spaces
  int64_t months = 0;
  int64_t days = 0;
  int64_t micros = 0;
};

constexpr std::array<IntervalUnit, 12> kUnits{{
    {.spellings = " millennium millenniums millennia mil mils ", .months = 12'000},
    {.spellings = " century centuries c cent ", .months = 1'200},
    {.spellings = " decade decades dec decs ", .months = 120},
    {.spellings = " year years y yr yrs ", .months = 12},
    {.spellings = " month months mon mons ", .months = 1},
    {.spellings = " week weeks w ", .days = 7},
    {.spellings = " day days d ", .days = 1},
    {.spellings = " hour hours h hr hrs ", .micros = kMicrosPerHour},
    {.spellings = " minute minutes m min mins ", .micros = kMicrosPerMinute},
    {.spellings = " second seconds s sec secs ", .micros = kMicrosPerSecond},
    {.spellings = " millisecond milliseconds ms msec msecs msecond mseconds ", .micros = 1'000},
    {.spellings = " microsecond microseconds us usec usecs usecond useconds ", .micros = 1},
}};

struct Quantity {
  int64_t whole = 0;
  double fraction = 0;  // with the same sign
};

class IntervalParser {
 public:
  explicit IntervalParser(std::string_view lower_case) : rest_(lower_case) {}

  Parsed parse(Interval& interval) {
    const Parsed status = take_char(rest_, 'p') ? take_iso() : take_verbose();
    if (status != Parsed::kOk) return status;
    if (used_units_ == 0) return Parsed::kBadSyntax;
    interval = {static_cast<int32_t>(months_), static_cast<int32_t>(days_), static_cast<int64_t>(micros_)};
    const bool fits = interval.months == months_ && interval.days == days_ && interval.micros == micros_;
    return fits ? Parsed::kOk : Parsed::kOutOfRange;
  }

 private:
  Parsed take_quantity(bool negative, Quantity& quantity) {
    const std::string_view whole = take_while(rest_, is_digit);
    const std::string_view fraction = take_char(rest_, '.') ? take_while(rest_, is_digit) : "";
    if (whole.empty() && fraction.empty()) return Parsed::kBadSyntax;
    quantity = {};
    if (!whole.empty() && parse_integer(whole, quantity.whole) != Parsed::kOk) return Parsed::kOutOfRange;
    if (parse_float("0." + std::string(fraction), quantity.fraction) != Parsed::kOk) quantity.fraction = 0;
    if (negative) quantity = {-quantity.whole, -quantity.fraction};
    return Parsed::kOk;
  }

  // A fraction of a year becomes whole months; that of a smaller unit goes on down to microseconds.
  Parsed add(Quantity quantity, std::string_view unit_name) {
    const std::string padded = ' ' + std::string(unit_name) + ' ';
    const auto* unit = std::find_if(kUnits.begin(), kUnits.end(), [&](const IntervalUnit& candidate) {
      return candidate.spellings.find(padded) != std::string_view::npos;
    });
    if (unit == kUnits.end()) return Parsed::kBadSyntax;
    // A fraction of a second stands for the smaller units too.
    const unsigned bit = (unit->micros == kMicrosPerSecond && quantity.fraction != 0 ? 7U : 1U)
                         << (unit - kUnits.begin());
    if ((used_units_ & bit) != 0) return Parsed::kBadSyntax;
    used_units_ |= bit;
    months_ += Int128{quantity.whole} * unit->months;
    days_ += Int128{quantity.whole} * unit->days;
    micros_ += Int128{quantity.whole} * unit->micros;
    if (unit->months > 1) {
      months_ += std::llrint(quantity.fraction * static_cast<double>(unit->months));
    } else if (unit->micros > 0) {
      micros_ += std::llrint(quantity.fraction * static_cast<double>(unit->micros));
    } else {
      const double days = quantity.fraction * static_cast<double>(unit->months * 30 + unit->days);
      days_ += static_cast<int64_t>(days);
      micros_ += std::llrint((days - std::trunc(days)) * kMicrosPerDay);
    }
    return Parsed::kOk;
  }

  Parsed take_iso() {
    for (bool in_time = false; !rest_.empty();) {
      if (take_char(rest_, 't')) in_time = true;
      Quantity quantity;
      if (const Parsed status = take_quantity(take_sign(rest_), quantity); status != Parsed::kOk) return status;
      const std::string_view letter = rest_.substr(0, 1);
      if (letter.find_first_of(in_time ? "hms" : "ymwd") != 0) return Parsed::kBadSyntax;
      rest_.remove_prefix(1);
      if (add(quantity, letter == "m" && !in_time ? "month" : letter) != Parsed::kOk) return Parsed::kBadSyntax;
    }
    return Parsed::kOk;
  }

  Parsed take_verbose() {
    while (true) {
      take_while(rest_, [](char c) { return is_blank(c) || c == ',' || c == '@'; });
      if (rest_ == "ago") {
        months_ = -months_;
        days_ = -days_;
        micros_ = -micros_;
        return Parsed::kOk;
      }
      if (rest_.empty()) return Parsed::kOk;
      if (const Parsed status = take_part(); status != Parsed::kOk) return status;
    }
  }

  [[nodiscard]] bool is_at_clock() const {
    std::string_view ahead = rest_;
    take_sign(ahead);
    return !take_while(ahead, is_digit).empty() && ahead.starts_with(':');
  }

  Parsed take_part() {
    const bool is_clock = is_at_clock();
    const bool negative = take_sign(rest_);
    take_while(rest_, is_blank);
    Quantity quantity;
    if (is_clock) {
      if (const Parsed status = take_clock(rest_, quantity.whole); status != Parsed::kOk) return status;
      for (const char* covered : {"h", "m", "s", "ms"}) {
        if (add({}, covered) != Parsed::kOk) return Parsed::kBadSyntax;
      }
      return add({negative ? -quantity.whole : quantity.whole}, "us");
    }
    if (const Parsed status = take_quantity(negative, quantity); status != Parsed::kOk) return status;
    if (take_char(rest_, '-')) {  // years-months
      Quantity months;
      if (take_quantity(negative, months) != Parsed::kOk || add(quantity, "y") != Parsed::kOk)
        return Parsed::kBadSyntax;
      return std::abs(months.whole) < 12 ? add(months, "mon") : Parsed::kOutOfRange;
    }
    take_while(rest_, is_blank);
    if (is_at_clock()) return add(quantity, "d");
    return add(quantity, rest_.empty() ? "s" : take_while(rest_, is_letter));
  }

  std::string_view rest_;
  Int128 months_ = 0;
  Int128 days_ = 0;
  Int128 micros_ = 0;
  unsigned used_units_ = 0;
};

}  // namespace

Parsed parse_interval(std::string_view text, Interval& interval) {
  const std::string lower_case = ascii_lower(trim_blanks(text));
  return IntervalParser(lower_case).parse(interval);
}

}  // namespace tenon
