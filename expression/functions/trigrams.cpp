#include "expression/functions/trigrams.h"

#include <utf8proc.h>

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>

#include "core/error.h"
#include "core/interrupts.h"

namespace tenon::expression {
namespace {

constexpr int kCharacterBits = 21;
constexpr uint64_t kLastTwoCharacters = (uint64_t{1} << 2 * kCharacterBits) - 1;

std::u32string code_points(std::string_view text) {
  return boost::nowide::utf::convert_string<char32_t>(text.data(), text.data() + text.size());
}

std::vector<uint64_t> each_once(std::vector<uint64_t> trigrams) {
  count_work(20 * trigrams.size());
  std::ranges::sort(trigrams);
  trigrams.erase(std::ranges::unique(trigrams).begin(), trigrams.end());
  return trigrams;
}

}  // namespace

std::vector<uint64_t> word_trigrams(std::string_view text) {
  constexpr size_t kLongest = 1 << 20;
  constexpr uint64_t kTwoBlanks = uint64_t{' '} << kCharacterBits | ' ';
  if (text.size() > kLongest) throw Error(SqlState::kProgramLimitExceeded, "similarity takes a text of up to 1 MB");
  std::vector<uint64_t> trigrams;
  trigrams.reserve(text.size() + 1);
  uint64_t last_two = kTwoBlanks;
  for (const char32_t code : code_points(text) + U' ') {
    const utf8proc_category_t kind = utf8proc_category(static_cast<int32_t>(code));
    const bool is_in_word =
        (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO) || kind == UTF8PROC_CATEGORY_ND;
    if (!is_in_word && last_two == kTwoBlanks) continue;
    trigrams.push_back(last_two << kCharacterBits | (is_in_word ? utf8proc_tolower(static_cast<int32_t>(code)) : ' '));
    last_two = is_in_word ? trigrams.back() & kLastTwoCharacters : kTwoBlanks;
  }
  return each_once(std::move(trigrams));
}

std::u32string edited_characters(std::string_view text) {
  constexpr size_t kLongest = 255;
  std::u32string characters = code_points(text.substr(0, 4 * (kLongest + 1)));
  if (characters.size() > kLongest)
    throw Error(SqlState::kInvalidParameterValue, "levenshtein argument exceeds maximum length of {} characters",
                kLongest);
  return characters;
}

std::vector<uint64_t> edit_trigrams(std::string_view text) {
  std::vector<uint64_t> trigrams;
  trigrams.reserve(text.size() + 2);
  uint64_t last_two = 0;
  for (const char32_t code : edited_characters(text) + std::u32string(2, U'\0'))
    last_two = trigrams.emplace_back(last_two << kCharacterBits | code) & kLastTwoCharacters;
  return each_once(std::move(trigrams));
}

}  // namespace tenon::expression
