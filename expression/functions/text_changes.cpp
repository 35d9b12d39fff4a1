// The functions that make a changed copy of a text.
#include "core/error.h"
#include "core/memory_pool.h"
#include "core/names.h"
#include "core/parse.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;

std::string repeat(string_view text, int32_t count) {
  const uint64_t size = text.size() * std::max(count, 0);
  check_text_size(size);
  std::string result;
  result.reserve(size);
  if (size > 0) result = text;
  while (result.size() < size) {
    const size_t more = std::min({result.size(), size - result.size(), (kMegabyte / text.size() + 1) * text.size()});
    count_work(more);
    result.append(result, 0, more);
  }
  return result;
}

std::string pad(const Arguments& args, bool at_start) {
  const int32_t width = std::max(args.integer(1), 0);
  const string_view kept = args.text(0).substr(0, prefix_size(args.text(0), width));
  const string_view fill = args.text(2, " ");
  if (fill.empty()) return std::string(kept);
  const int32_t missing = width - character_count(kept);
  const int32_t whole_fills = missing / character_count(fill);
  const string_view last_fill = fill.substr(0, prefix_size(fill, missing % character_count(fill)));
  check_text_size(kept.size() + fill.size() * whole_fills + last_fill.size());
  std::string result = repeat(fill, whole_fills);
  result.append(last_fill).insert(at_start ? result.size() : 0, kept);
  return result;
}

std::string replace_text(string_view text, string_view from, string_view to) {
  std::string result;
  for (size_t found = 0; !from.empty() && (found = find_text(text, from)) != string_view::npos;) {
    count_work(found + from.size() + to.size());
    check_text_size(result.size() + found + to.size());
    result.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  return result.append(text);
}

std::string translate(string_view text, string_view from, string_view to) {
  std::string result;
  while (!text.empty()) {
    const string_view character = take_character(text);
    count_work(from.size());
    const size_t found = find_text(from, character);
    if (found == string_view::npos) {
      result += character;
    } else {
      string_view rest = to.substr(prefix_size(to, character_count(from.substr(0, found))));
      result += take_character(rest);
    }
  }
  return result;
}

std::string reverse(string_view text) {
  std::string result(text.rbegin(), text.rend());
  if (character_count(text) == std::ssize(text)) return result;
  while (!text.empty()) {
    const string_view character = take_character(text);
    character.copy(result.data() + text.size(), character.size());
  }
  return result;
}

std::string character_of(int32_t code_point) {
  if (code_point < 0) throw Error(SqlState::kInvalidParameterValue, "character number must be positive");
  if (code_point == 0 || code_point > 0x10ffff || (code_point >= 0xd800 && code_point <= 0xdfff)) {
    throw Error(SqlState::kProgramLimitExceeded, "a text cannot hold the character {}", code_point);
  }
  std::string result;
  append_code_point(result, code_point);
  return result;
}

// As PostgreSQL's fuzzystrmatch gives it: any character between two letters of one sound parts them.
std::string soundex(std::string_view text) {
  constexpr std::string_view kSounds = "01230120022455012623010202";
  std::string code;
  char before = '0';
  for (size_t i = 0; i < text.size() && code.size() < 4; count_turn(i++)) {
    const int letter = is_letter(text[i]) ? (text[i] | 0x20) - 'a' : -1;
    const char sound = letter < 0 ? text[i] : kSounds[letter];
    if (letter >= 0 && code.empty()) {
      code += static_cast<char>('A' + letter);
    } else if (letter >= 0 && sound != before && sound != '0') {
      code += sound;
    }
    before = sound;
  }
  if (!code.empty()) code.resize(4, '0');
  return code;
}

int32_t soundex_agreement(std::string_view a, std::string_view b) {
  std::array codes{soundex(a), soundex(b)};
  for (std::string& code : codes) code.resize(4);
  int32_t same = 0;
  for (size_t i = 0; i < 4; ++i) same += codes[0][i] == codes[1][i] ? 1 : 0;
  return same;
}

}  // namespace

void add_text_changes(Registry& registry) {
  const auto add_change = [&](const char* name, const char* summary, std::string (*change)(string_view),
                              FunctionId id = FunctionId::kOther) {
    registry.add(name, summary, {with_id(id, overload({kText}, kText, change, kInfallible))});
  };
  add_change("lower", "in lower case, by Unicode's rules: `É` gives `é`", to_lower, FunctionId::kLower);
  add_change("upper", "in upper case, by Unicode's rules", to_upper, FunctionId::kUpper);
  add_change("initcap", "with each word's first letter in upper case and the rest in lower case", capitalize_words);
  add_change("casefold", "Unicode case folding, for comparing without regard to case: `ß` gives `ss`", fold_case);
  add_change("soundex", "a code of four characters for how an English name sounds", soundex);
  registry.add("difference", "in how many of their four places two `soundex` codes agree",
               {overload({TypeId::kText, TypeId::kText}, TypeId::kInteger, soundex_agreement)});
  add_change("reverse", "the characters in reverse order", reverse, FunctionId::kReverse);
  registry.add(
      "lpad", "fills on the left, with spaces or the given text, or cuts, to a length",
      with_optional(2, overload(
                           {kText, kInteger, kText}, kText, +[](const Arguments& args) { return pad(args, true); })));
  registry.add(
      "rpad", "fills on the right, with spaces or the given text, or cuts, to a length",
      with_optional(2, overload(
                           {kText, kInteger, kText}, kText, +[](const Arguments& args) { return pad(args, false); })));
  registry.add("repeat", "the text so many times", {overload({kText, kInteger}, kText, repeat)});
  registry.add("replace", "replaces each occurrence of the second text by the third",
               {with_id(FunctionId::kReplace, overload({kText, kText, kText}, kText, replace_text))});
  registry.add("translate", "replaces each character of the second text by the one at its place in the third",
               {overload({kText, kText, kText}, kText, translate, kInfallible)});
  registry.add("ascii", "the code point of the first character",
               {overload({kText}, kInteger, code_point_of, kInfallible)});
  registry.add("chr", "the character of a code point", {overload({kInteger}, kText, character_of)});
}

}  // namespace tenon::expression
