// What the templates of to_char share, whether they are for numbers or for times.
#pragma once

#include "core/parse.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {

// Takes what stands for itself from the front of a template: one character, or all that is in double quotes.
[[nodiscard]] inline std::string take_template_literal(std::string_view& text) {
  if (!take_char(text, '"')) {
    if (text.starts_with("\\\"")) text.remove_prefix(1);
    return std::string(take_character(text));
  }
  std::string literal;
  while (!text.empty() && !take_char(text, '"')) {
    if (text.size() > 1) take_char(text, '\\');
    literal += take_character(text);
  }
  return literal;
}

// Takes `word`, which is given in capitals, if the text starts with it in capitals or in small letters.
[[nodiscard]] constexpr bool take_template_word(std::string_view& text, std::string_view word) {
  const std::string_view start = text.substr(0, word.size());
  const auto is_small = [](char given, char capital) {
    return given == (is_letter(capital) ? capital | 0x20 : capital);
  };
  if (start != word && !std::equal(start.begin(), start.end(), word.begin(), word.end(), is_small)) return false;
  text.remove_prefix(word.size());
  return true;
}

// st, nd, rd or th, for a number that ends in `digits`.
[[nodiscard]] constexpr std::string_view ordinal_suffix(std::string_view digits, bool capitals) {
  const bool teen = digits.size() > 1 && digits[digits.size() - 2] == '1';
  const int last = digits.back() - '0';
  return std::string_view(capitals ? "THSTNDRD" : "thstndrd").substr(teen || last < 0 || last > 3 ? 0 : 2 * last, 2);
}

// For 1 to 3999.
[[nodiscard]] inline std::string roman_numeral(int number) {
  constexpr std::pair<int, std::string_view> kNumerals[] = {
      {1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"}, {50, "L"},
      {40, "XL"},  {10, "X"},   {9, "IX"},  {5, "V"},    {4, "IV"},  {1, "I"}};
  std::string text;
  for (const auto& [value, letters] : kNumerals) {
    for (; number >= value; number -= value) text += letters;
  }
  return text;
}

// As map_row_numbers, where the second argument is a template and `apply` takes it, parsed, before the row's number.
// It is parsed again only where it differs from the row before.
template <typename Template, typename Apply>
Vector map_with_template(const Call& call, Apply apply) {
  const Text* texts = call.args[1].data<Text>();
  std::optional<Template> parsed;
  size_t parsed_row = 0;
  return map_row_numbers(call, [&](size_t row) {
    count_work(texts[row].size() + 1);
    if (!parsed || texts[row] != texts[parsed_row]) {
      check_pattern_size(texts[row].view());
      parsed.emplace(texts[row].view());
      parsed_row = row;
    }
    return apply(*parsed, row);
  });
}

}  // namespace tenon::expression
