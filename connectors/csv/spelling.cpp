#include "connectors/csv/spelling.h"

#include <cmath>
#include <functional>

#include "connectors/csv/fast_values.h"
#include "core/abbreviation_table.h"
#include "core/names.h"

namespace tenon::connectors::csv {
namespace {

bool take_group_mark(std::string_view& text, char decimal_mark) {
  // A space, a no-break space and a narrow one.
  for (const std::string_view mark : {decimal_mark == '.' ? "," : ".", " ", "\xC2\xA0", "\xE2\x80\xAF"}) {
    if (!text.starts_with(mark)) continue;
    text.remove_prefix(mark.size());
    return true;
  }
  return false;
}

// As in 007 or a telephone's +49.
bool is_code(std::string_view number) {
  if (number.starts_with('+') && number.find('.') == std::string_view::npos) return true;
  take_sign(number);
  return number.size() > 1 && number[0] == '0' && is_digit(number[1]);
}

// As in "2024-03-01 GET", or with IST, which is more often India's time than Israel's.
bool ends_in_rare_abbreviation(std::string_view text) {
  const auto letters = std::find_if_not(text.rbegin(), text.rend(), is_letter) - text.rbegin();
  const Abbreviation* found = letters > 0 ? find_abbreviation(text.substr(text.size() - letters)) : nullptr;
  return found != nullptr && !found->is_common;
}

// Stricter than SQL, so that versions such as 10.2.1 and codes such as 12-3-45 stay text.
bool looks_like_date(std::string_view text, bool order_is_given) {
  const auto is_date_mark = [](char c) { return c == '-' || c == '/' || c == '.'; };
  if (ends_in_rare_abbreviation(text)) return false;
  std::string_view rest = text;
  const std::string_view first = take_while(rest, is_digit);
  const std::string_view mark = take_while(rest, is_date_mark);
  const std::string_view second = take_while(rest, is_digit);
  if (second.empty()) {  // the month has a name
    if (std::count_if(text.begin(), text.end(), is_letter) < 3) return false;
    if (mark == "-" && first.size() <= 2 && text.size() <= 9) return true;  // 8-Jan-99
    for (rest = text; !rest.empty(); take_while(rest, std::not_fn(is_digit))) {
      if (take_while(rest, is_digit).size() == 4) return true;
    }
    return false;
  }
  if (mark.size() != 1 || take_while(rest, is_date_mark) != mark) return false;
  const std::string_view third = take_while(rest, is_digit);
  if (second.size() > 2 || !(rest.empty() || rest[0] == ' ' || rest[0] == 'T')) return false;
  if (first.size() == 4) return third.size() <= 2 && (mark == "/" || second.size() + third.size() == 4);
  return first.size() <= 2 && (third.size() == 4 || (third.size() == 2 && order_is_given));
}

}  // namespace

bool ColumnFormat::is_null(const Cell& cell, bool typed) const {
  if (!cell.quoted && cell.text.empty()) return true;
  if ((typed || !cell.quoted) && std::find(nulls.begin(), nulls.end(), cell.text) != nulls.end()) return true;
  if (!typed) return false;
  const std::string_view text = trim_blanks(cell.text);
  if (text.empty()) return true;
  if (text.size() > 4 || is_digit(text.back())) return false;
  const std::string word = ascii_lower(text);
  return word == "na" || word == "n/a" || word == "#n/a" || word == "null" || text == "\\N";
}

std::optional<bool> read_boolean(std::string_view text, bool inferred) {
  text = trim_blanks(text);
  bool value = false;
  if (text.size() > 5 || parse_boolean(text, value) != Parsed::kOk) return std::nullopt;
  if (inferred && text.size() != std::string_view(value ? "true" : "false").size()) return std::nullopt;
  return value;
}

std::optional<std::string_view> plain_number(std::string_view text, NumberStyle style, std::string& scratch) {
  text = trim_blanks(text);
  if (style.decimal_mark == '.' && !style.grouped) return text;
  scratch = take_while(text, [](char c) { return c == '-' || c == '+'; });
  const std::string_view lead = take_while(text, is_digit);
  scratch += lead;
  while (style.grouped && take_group_mark(text, style.decimal_mark)) {
    const std::string_view group = take_while(text, is_digit);
    if (lead.empty() || lead.size() > 3 || lead[0] == '0' || group.size() != 3) return std::nullopt;
    scratch += group;
  }
  if (take_char(text, style.decimal_mark)) scratch += '.';
  if (text.find_first_of(".,") != std::string_view::npos) return std::nullopt;
  return scratch += text;
}

std::optional<int64_t> read_integer(std::string_view text, bool inferred) {
  int64_t value = 0;
  if (parse_integer(text, value) != Parsed::kOk || (inferred && is_code(text))) return std::nullopt;
  return value;
}

std::optional<double> read_double(std::string_view text, bool inferred) {
  constexpr double kExactIntegers = 0x1p53;
  double value = 0;
  if (parse_float(text, value) != Parsed::kOk) return std::nullopt;
  if (!inferred || !std::isfinite(value)) return value;
  const bool loses_digits = std::abs(value) >= kExactIntegers && text.find_first_of("eE") == std::string_view::npos;
  return loses_digits || is_code(text) ? std::nullopt : std::optional(value);
}

std::optional<DateOrder> Moment::only_order() const {
  if (month_first.has_value() == day_first.has_value()) return std::nullopt;
  return month_first ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
}

Moment read_moment(std::string_view text, const ColumnFormat& format) {
  text = trim_blanks(text);
  if (int64_t micros = 0; fast::read_timestamp(text, micros)) {
    return {.month_first = micros, .day_first = micros, .has_time = text.size() > fast::kDateBytes};
  }
  Moment moment;
  if (format.inferred && !looks_like_date(text, format.date_order.has_value())) return moment;
  const auto read_in = [&](DateOrder order) -> std::optional<int64_t> {
    DateTimeText parts;
    if (format.date_order.value_or(order) != order || parse_datetime(text, parts, order) != Parsed::kOk ||
        !parts.days || *parts.days > kLastTimestampDate || !parts.zone_name.empty()) {
      return std::nullopt;
    }
    moment.has_time = parts.time.has_value();
    moment.utc_offset = parts.time ? parts.utc_offset.value_or(0) : 0;
    return *parts.days * kMicrosPerDay + parts.time.value_or(0) - moment.utc_offset * kMicrosPerSecond;
  };
  moment.month_first = read_in(DateOrder::kMonthFirst);
  moment.day_first = read_in(DateOrder::kDayFirst);
  // Where dates are written with dots, the day comes first.
  if (moment.is_ambiguous() && text.find('.') < 3) moment.month_first.reset();
  return moment;
}

}  // namespace tenon::connectors::csv
