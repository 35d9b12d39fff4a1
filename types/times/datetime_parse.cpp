// Reads dates and times: first into loose parts, then into a calendar date.
#include <array>
#include <cmath>

#include "core/abbreviation_table.h"
#include "core/names.h"
#include "core/time_zone.h"
#include "types/times/datetime.h"

namespace tenon {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"sunday",   "monday", "tuesday", "wednesday",
                                                    "thursday", "friday", "saturday"};

// From 1, or 0 for none.
template <size_t N>
int find_name(const std::array<std::string_view, N>& names, std::string_view word) {
  for (size_t i = 0; i < N; ++i) {
    if (word == names[i] || (word.size() == 3 && names[i].starts_with(word))) return static_cast<int>(i) + 1;
  }
  return word == "sept" && N == kMonths.size() ? 9 : 0;
}

// YYYY-MM-DD alone, which is nearly every date that a cast sees.
bool is_iso_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  return std::count_if(text.begin(), text.end(), is_digit) == 8;
}

class DateTimeParser {
 public:
  DateTimeParser(std::string_view text, DateTimeText& result, DateOrder order)
      : rest_(text), result_(result), order_(order) {}

  Parsed parse() {
    if (is_iso_date(rest_)) {
      numbers_ = {rest_.substr(0, 4), rest_.substr(5, 2), rest_.substr(8)};
      count_ = 3;
      return finish_date();
    }
    while (true) {
      take_while(rest_, [](char c) { return is_blank(c) || c == ','; });
      if (rest_.empty()) break;
      if (const Parsed status = take_part(); status != Parsed::kOk) return status;
    }
    if (result_.time > kMicrosPerDay) return Parsed::kOutOfRange;
    if (count_ > 0 || month_ > 0) {
      const Parsed status = result_.days ? Parsed::kBadSyntax : finish_date();
      if (status == Parsed::kOk) settle_abbreviation();
      return status;
    }
    return result_.days || result_.time ? Parsed::kOk : Parsed::kBadSyntax;
  }

 private:
  [[nodiscard]] bool has_whole_date() const { return result_.days || count_ + (month_ > 0 ? 1 : 0) >= 3; }
  [[nodiscard]] bool has_zone() const { return result_.utc_offset || !result_.zone_name.empty(); }

  Parsed take_part() {
    if (is_digit(rest_.front())) return take_number();
    if (is_letter(rest_.front())) return take_word();
    if (ascii_lower(rest_) == "-infinity") return Parsed::kUnsupported;
    return (has_whole_date() || result_.time) && !has_zone() ? take_offset() : Parsed::kBadSyntax;
  }

  bool take_date_separator() {
    if (has_whole_date() || !(take_char(rest_, '-') || take_char(rest_, '/') || take_char(rest_, '.'))) return true;
    return !rest_.empty();
  }

  Parsed take_number() {
    std::string_view after = rest_;
    const std::string_view digits = take_while(after, is_digit);
    if (after.starts_with(':')) return result_.time ? Parsed::kBadSyntax : take_clock(rest_, result_.time.emplace());
    rest_ = after;
    if (has_whole_date()) {
      if (result_.time || (digits.size() != 4 && digits.size() != 6)) return Parsed::kBadSyntax;
      const std::string clock = std::string(digits.substr(0, 2)) + ':' + std::string(digits.substr(2, 2)) +
                                (digits.size() == 6 ? ':' + std::string(digits.substr(4)) : "");
      std::string_view view = clock;
      return take_clock(view, result_.time.emplace());
    }
    if (count_ == 1 && month_ == 0 && digits.size() == 3 && numbers_[0].size() > 2) {
      day_of_year_ = small_number(digits);
      numbers_[1] = numbers_[2] = "1";
      count_ = 3;
      return day_of_year_ >= 1 && day_of_year_ <= 366 ? Parsed::kOk : Parsed::kOutOfRange;
    }
    if (count_ == 0 && month_ == 0 && !rest_.starts_with('-') && (digits.size() == 6 || digits.size() >= 8)) {
      const size_t year = digits.size() - 4;
      numbers_ = {digits.substr(0, year), digits.substr(year, 2), digits.substr(year + 2)};
      count_ = 3;
      year_first_ = true;
      return Parsed::kOk;
    }
    numbers_[count_++] = digits;
    return take_date_separator() ? Parsed::kOk : Parsed::kBadSyntax;
  }

  Parsed take_word() {
    const std::string_view start = rest_;
    const std::string word = ascii_lower(take_while(rest_, is_letter));
    if (const int month = find_name(kMonths, word); month > 0 && month_ == 0 && !has_whole_date()) {
      // No order of a date's parts ends in the month, so only blanks may lead to it there.
      if (count_ == 2 && start.data() == numbers_[1].end() + 1 && !is_blank(*numbers_[1].end()))
        return Parsed::kBadSyntax;
      month_ = month;
      return take_date_separator() ? Parsed::kOk : Parsed::kBadSyntax;
    }
    if (word == "am" || word == "pm") {
      if (!result_.time) return Parsed::kBadSyntax;
      if (*result_.time >= 13 * kMicrosPerHour) return Parsed::kOutOfRange;
      *result_.time = *result_.time % (12 * kMicrosPerHour) + (word == "pm" ? 12 * kMicrosPerHour : 0);
    } else if (word == "bc" || word == "ad") {
      before_christ_ = word == "bc";
    } else if (word == "epoch") {
      result_ = {.days = 0, .time = 0, .utc_offset = 0};
    } else if (word == "allballs") {
      result_.time = 0;
    } else if (word == "infinity" || word == "now" || word == "today" || word == "tomorrow" || word == "yesterday") {
      return Parsed::kUnsupported;
    } else if ((word == "j" || word == "jd" || word == "julian") && !result_.days && count_ == 0) {
      const std::string_view digits = take_while(rest_, is_digit);
      if (digits.empty()) return Parsed::kBadSyntax;
      result_.days = static_cast<int32_t>(kFirstDate + small_number(digits));
    } else if (word == "mm" || (word.size() == 1 && std::string_view("ymdhs").find(word) != std::string_view::npos)) {
      // These label fields, and so cannot start a POSIX zone.
      return Parsed::kBadSyntax;
    } else if (word == "t") {
      if (!has_whole_date() || rest_.empty() || !is_digit(rest_.front())) return Parsed::kBadSyntax;
    } else if (word != "at" && find_name(kWeekdays, word) == 0) {
      return take_zone(start);
    }
    return Parsed::kOk;
  }

  Parsed take_zone(std::string_view start) {
    if (has_zone()) return Parsed::kBadSyntax;
    rest_ = start;
    const std::string_view name = take_while(rest_, [](char c) { return !is_blank(c); });
    abbreviation_ = find_abbreviation(name);
    if (abbreviation_ != nullptr) result_.utc_offset = abbreviation_->seconds_east;
    if (name.find_first_of("/+-0123456789") != std::string_view::npos) result_.zone_name = name;
    return has_zone() ? Parsed::kOk : Parsed::kBadSyntax;
  }

  // What an abbreviation with a history means is known only with the date.
  void settle_abbreviation() {
    if (abbreviation_ == nullptr || abbreviation_->zone.empty() || *result_.days > kLastTimestampDate) return;
    const int64_t local = *result_.days * kMicrosPerDay + result_.time.value_or(0);
    result_.utc_offset = (local - TimeZone::named(abbreviation_->name).to_utc(local)) / kMicrosPerSecond;
  }

  Parsed take_offset() {
    if (!rest_.starts_with('+') && !rest_.starts_with('-')) return Parsed::kBadSyntax;
    const bool west = take_sign(rest_);
    const std::string_view digits = take_while(rest_, is_digit);
    if (digits.empty()) return Parsed::kBadSyntax;
    int32_t hours = small_number(digits);
    int32_t minutes = 0;
    int32_t seconds = 0;
    if (take_char(rest_, ':')) {
      minutes = small_number(take_while(rest_, is_digit));
      if (take_char(rest_, ':')) seconds = small_number(take_while(rest_, is_digit));
    } else if (digits.size() > 2) {
      minutes = hours % 100;
      hours /= 100;
    }
    if (hours > 15 || minutes > 59 || seconds > 59) return Parsed::kOutOfRange;
    result_.utc_offset = (hours * 3600 + minutes * 60 + seconds) * (west ? -1 : 1);
    return Parsed::kOk;
  }

  Parsed finish_date() {
    if (!has_whole_date()) return Parsed::kBadSyntax;
    const bool year_first = year_first_ || numbers_[0].size() > 2;
    const std::string_view year = numbers_[year_first ? 0 : count_ - 1];
    CivilDate date{small_number(year), month_, small_number(numbers_[year_first ? count_ - 1 : 0])};
    if (month_ == 0) {
      date.month = small_number(numbers_[1]);
      if (!year_first && order_ == DateOrder::kMonthFirst) std::swap(date.month, date.day);
    }
    if (year.size() <= 2 && !before_christ_) date.year += date.year < 70 ? 2000 : 1900;
    if (date.year == 0) return Parsed::kOutOfRange;
    if (before_christ_) date.year = 1 - date.year;
    if (!is_valid(date)) return Parsed::kOutOfRange;
    const int64_t days = days_from_civil(date) + day_of_year_ - 1;
    if (days < kFirstDate || days > kLastDate) return Parsed::kOutOfRange;
    result_.days = static_cast<int32_t>(days);
    return Parsed::kOk;
  }

  std::string_view rest_;
  DateTimeText& result_;
  DateOrder order_;
  std::array<std::string_view, 3> numbers_;
  size_t count_ = 0;
  int month_ = 0;  // where a name gave it
  int day_of_year_ = 1;
  const Abbreviation* abbreviation_ = nullptr;
  bool year_first_ = false;
  bool before_christ_ = false;
};

}  // namespace

Parsed parse_datetime(std::string_view text, DateTimeText& result, DateOrder order) {
  result = {};
  return DateTimeParser(text, result, order).parse();
}

}  // namespace tenon
