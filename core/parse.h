// Text to numbers and other plain values in PostgreSQL's input syntax, without exceptions, for casts and readers.
// Blanks around a value are allowed.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "core/interrupts.h"

namespace tenon {

// kUnsupported: PostgreSQL has the value and Tenon does not, as with NUMERIC's NaN and infinite dates.
enum class Parsed : uint8_t { kOk, kBadSyntax, kOutOfRange, kUnsupported };

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
[[nodiscard]] constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

[[nodiscard]] constexpr std::string_view trim_blanks(std::string_view text) {
  for (; !text.empty() && is_blank(text.front()); text.remove_prefix(1)) count_turn(text.size());
  for (; !text.empty() && is_blank(text.back()); text.remove_suffix(1)) count_turn(text.size());
  return text;
}

// Each of these removes what it matches from the front of `text`.
constexpr bool take_char(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  if (found) text.remove_prefix(1);
  return found;
}
template <typename Predicate>
std::string_view take_while(std::string_view& text, Predicate matches) {
  size_t count = 0;
  while (count < text.size() && matches(text[count])) count_turn(count++);
  count_work(count + 1);
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(count);
  return taken;
}
// True for a minus.
constexpr bool take_sign(std::string_view& text) { return !take_char(text, '+') && take_char(text, '-'); }

// The value of a run of digits, which stops growing at about a thousand million.
[[nodiscard]] constexpr int32_t small_number(std::string_view digits) {
  int64_t number = 0;
  for (size_t i = 0; i < digits.size(); count_turn(i++))
    number = std::min<int64_t>(number * 10 + (digits[i] - '0'), 1'000'000'000);
  return static_cast<int32_t>(number);
}

// A number as written: -12.50e3.
struct NumberText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int32_t exponent = 0;
  bool is_integer = true;  // written with neither a point nor an exponent
};
[[nodiscard]] std::optional<NumberText> split_number(std::string_view text);

[[nodiscard]] Parsed parse_boolean(std::string_view text, bool& value);
[[nodiscard]] Parsed parse_integer(std::string_view text, int64_t& value);
[[nodiscard]] Parsed parse_float(std::string_view text, float& value);
[[nodiscard]] Parsed parse_float(std::string_view text, double& value);

// As std::string_view::find, but it can be interrupted, however long it takes.
[[nodiscard]] size_t find_text(std::string_view text, std::string_view wanted, size_t from = 0);

// The offset of the first byte that text cannot hold: one that is not UTF-8, or a zero. npos if there is none.
[[nodiscard]] size_t find_invalid_utf8(std::string_view bytes);

}  // namespace tenon
