#include "formats/text/moments.h"

#include <fmt/core.h>

#include <functional>

#include "core/abbreviation_table.h"
#include "core/names.h"
#include "formats/text/fast_values.h"

namespace tenon::connectors::text {
namespace {

constexpr size_t kLongestMoment = 64;

bool is_date_mark(char c) { return c == '-' || c == '/' || c == '.'; }

// In English, German, French, Spanish, Italian, Dutch and Portuguese. The start of a name stands for it, unless it is
// also that of another month.
int month_named(std::string_view word) {
  static constexpr std::string_view kNames[] = {" january januar jänner janvier enero gennaio januari janeiro",
                                                " february februar février febrero febbraio februari fevereiro",
                                                " march märz mrz mars marzo maart mrt março",
                                                " april avril abril aprile",
                                                " may mai mayo maggio mei maio",
                                                " june juni juin junio giugno junho",
                                                " july juli juillet julio luglio julho",
                                                " august août agosto augustus",
                                                " september septembre septiembre settembre setembro",
                                                " october oktober octobre octubre ottobre outubro",
                                                " november novembre noviembre novembro",
                                                " december dezember décembre diciembre dicembre dezembro"};
  if (word.size() < 3) return 0;
  const std::string wanted = " " + std::string(word);
  const auto names_it = [&](std::string_view names) { return names.find(wanted) != std::string_view::npos; };
  if (std::ranges::count_if(kNames, names_it) != 1) return 0;
  return static_cast<int>(std::ranges::find_if(kNames, names_it) - kNames) + 1;
}

bool is_filler_in_date(std::string_view word) {
  constexpr std::string_view kWords =
      " st nd rd th er of at de del mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday "
      "friday saturday sunday ";
  return kWords.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

struct NamedDate {
  int month = 0;
  std::vector<std::string_view> numbers;
  size_t numbers_before_month = 0;
  std::string_view time;
};

std::optional<NamedDate> split_named_date(std::string_view text) {
  const auto is_in_word = [](char c) { return is_letter(c) || static_cast<signed char>(c) < 0; };
  NamedDate date;
  if (const size_t colon = text.find(':'); colon != std::string_view::npos && colon > 0) {
    const size_t start = text.find_last_not_of("0123456789", colon - 1) + 1;
    date.time = text.substr(start);
    text = text.substr(0, start);
  }
  while (!text.empty()) {
    if (is_digit(text[0])) {
      date.numbers.push_back(take_while(text, is_digit));
    } else if (is_in_word(text[0])) {
      const std::string word = fold_case(take_while(text, is_in_word));
      if (is_filler_in_date(word)) continue;
      if (date.month != 0 || (date.month = month_named(word)) == 0) return std::nullopt;
      date.numbers_before_month = date.numbers.size();
    } else if (take_while(text, [](char c) { return is_date_mark(c) || c == ',' || c == ' '; }).empty()) {
      return std::nullopt;
    }
  }
  return date.month != 0 ? std::optional(date) : std::nullopt;
}

// As PostgreSQL reads two digits.
int32_t year_from(std::string_view digits) {
  const int32_t year = small_number(digits);
  return digits.size() > 2 ? year : year + (year < 70 ? 2000 : 1900);
}

// 5. März 2024, 1st March 24, 05JAN2024, or a month with its year, in ISO 8601.
std::optional<std::string> respelled(std::string_view text) {
  std::optional<NamedDate> date =
      find_invalid_utf8(text) == std::string_view::npos ? split_named_date(text) : std::nullopt;
  if (!date || date->numbers.empty() || date->numbers.size() > 2) return std::nullopt;
  std::vector<std::string_view>& numbers = date->numbers;
  if (numbers.size() == 1 && numbers[0].size() == 4 && date->time.empty()) numbers.emplace_back("1");
  if (numbers.size() == 2 && numbers[0].size() == 4) std::swap(numbers[0], numbers[1]);
  if (numbers.size() != 2 || numbers[0].size() > 2 || (numbers[1].size() != 2 && numbers[1].size() != 4))
    return std::nullopt;
  const int32_t year = year_from(numbers[1]);
  // Mars 5000 is a product.
  if (year < 1000 || year > 2200) return std::nullopt;
  return fmt::format("{}-{:02}-{:02} {}", year, date->month, small_number(numbers[0]), date->time);
}

// As in "2024-03-01 GET", or with IST, which is more often India's time than Israel's.
bool ends_in_rare_abbreviation(std::string_view text) {
  const auto letters = std::find_if_not(text.rbegin(), text.rend(), is_letter) - text.rbegin();
  const Abbreviation* found = letters > 0 ? find_abbreviation(text.substr(text.size() - letters)) : nullptr;
  return found != nullptr && !found->is_common;
}

// Stricter than SQL, so that versions such as 10.2.1 and codes such as 12-3-45 stay text.
bool looks_like_date(std::string_view text, bool order_is_given) {
  std::string_view rest = text;
  const std::string_view first = take_while(rest, is_digit);
  const std::string_view mark = take_while(rest, is_date_mark);
  const std::string_view second = take_while(rest, is_digit);
  if (second.empty()) {  // the month has a name
    if (std::count_if(text.begin(), text.end(), is_letter) < 3) return false;
    for (rest = text; !rest.empty(); take_while(rest, std::not_fn(is_digit))) {
      if (take_while(rest, is_digit).size() == 4) return true;
    }
    return false;
  }
  if (mark.size() != 1 || take_while(rest, is_date_mark) != mark) return false;
  const std::string_view third = take_while(rest, is_digit);
  if (second.size() > 2 || !(rest.empty() || rest[0] == ' ' || rest[0] == 'T')) return false;
  if (first.size() == 4) return third.size() <= 2 && (mark == "/" || second.size() + third.size() == 4);
  if (first.size() > 2 || third.size() == 4) return first.size() <= 2;
  return third.size() == 2 && (order_is_given || mark == "/" || first.size() + second.size() == 4);
}

Moment parse_moment(std::string_view text, std::optional<DateOrder> given) {
  Moment moment;
  const auto read_in = [&](DateOrder order) -> std::optional<int64_t> {
    DateTimeText parts;
    if (given.value_or(order) != order || parse_datetime(text, parts, order) != Parsed::kOk || !parts.days ||
        *parts.days > kLastTimestampDate || *parts.days < kFirstDate || !parts.zone_name.empty()) {
      return std::nullopt;
    }
    moment.has_time = parts.time.has_value();
    moment.utc_offset = parts.time ? parts.utc_offset : std::nullopt;
    return *parts.days * kMicrosPerDay + parts.time.value_or(0) - moment.utc_offset.value_or(0) * kMicrosPerSecond;
  };
  moment.month_first = read_in(DateOrder::kMonthFirst);
  moment.day_first = read_in(DateOrder::kDayFirst);
  // Where dates are written with dots, the day comes first.
  if (moment.is_ambiguous() && text.find('.') < 3) moment.month_first.reset();
  return moment;
}

}  // namespace

std::optional<DateOrder> Moment::only_order() const {
  if (month_first.has_value() == day_first.has_value()) return std::nullopt;
  return month_first ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
}

Moment read_moment(std::string_view text, DateStyle style, bool inferred) {
  text = trim_blanks(text);
  // In Hungary and Korea a date ends in a dot.
  if (text.size() == fast::kDateBytes + 1 && text[4] == '.' && text.back() == '.') text.remove_suffix(1);
  bool has_offset = false;
  if (int64_t micros = 0; fast::read_timestamp(text, micros, has_offset) && !has_offset)
    return {.month_first = micros, .day_first = micros, .has_time = text.size() > fast::kDateBytes};
  if (inferred &&
      (text.size() > kLongestMoment || std::ranges::none_of(text, is_digit) || ends_in_rare_abbreviation(text)))
    return {};
  if (style.starts_with_year && text.size() > 2 && is_digit(text[0]) && is_digit(text[1]) && is_date_mark(text[2]))
    return read_moment(fmt::format("{}{}", year_from(text.substr(0, 2)), text.substr(2)), {}, false);
  const auto iso =
      text.size() <= kLongestMoment && std::ranges::count_if(text, is_letter) >= 2 ? respelled(text) : std::nullopt;
  if (iso) return parse_moment(*iso, std::nullopt);
  return !inferred || looks_like_date(text, style.order.has_value()) ? parse_moment(text, style.order) : Moment();
}

std::optional<std::array<int32_t, 3>> pairs_of_date(std::string_view text) {
  std::array<int32_t, 3> numbers{};
  text = trim_blanks(text);
  for (int32_t& number : numbers) {
    const std::string_view digits = take_while(text, is_digit);
    if (digits.size() != 2) return std::nullopt;
    number = small_number(digits);
    take_while(text, is_date_mark);
  }
  return numbers;
}

bool is_part_of_moment(std::string_view text) {
  if (text.size() > kLongestMoment || find_invalid_utf8(text) != std::string_view::npos) return false;
  if (const std::optional<NamedDate> date = split_named_date(text))
    return date->numbers.size() == 1 && date->numbers[0].size() <= 2;
  const std::string_view first = take_while(text, is_digit);
  if (first.empty() || first.size() > 2 || text.empty()) return false;
  if (take_char(text, '/')) return text.size() == 4 && std::ranges::all_of(text, is_digit) && small_number(first) <= 12;
  if (!take_char(text, ':') || take_while(text, is_digit).size() != 2) return false;
  take_while(text, [](char c) { return is_digit(c) || c == ':' || c == '.' || c == ' '; });
  return text.empty() || equal_ignoring_case(text, "am") || equal_ignoring_case(text, "pm");
}

}  // namespace tenon::connectors::text
