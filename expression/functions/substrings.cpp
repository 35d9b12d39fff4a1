// The functions that measure a text, or find or cut out a part of it.
#include "core/error.h"
#include "core/parse.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;
constexpr size_t kNotFound = string_view::npos;

// A text is counted in characters, and a bytea in bytes.
template <TypeId kType>
size_t leading_bytes(string_view text, int64_t count) {
  return kType == kText ? prefix_size(text, count) : std::clamp<int64_t>(count, 0, std::ssize(text));
}

template <TypeId kType>
int32_t length(string_view text) {
  return kType == kText ? character_count(text) : static_cast<int32_t>(text.size());
}

template <TypeId kType>
string_view part(string_view text, int64_t start, std::optional<int64_t> count) {
  if (count && *count < 0) throw Error(SqlState::kSubstringError, "negative substring length not allowed");
  text.remove_prefix(leading_bytes<kType>(text, start - 1));
  return count ? text.substr(0, leading_bytes<kType>(text, *count + std::min<int64_t>(start - 1, 0))) : text;
}

template <TypeId kType>
string_view substring(const Arguments& args) {
  return part<kType>(args.text(0), args.integer(1), args.size() == 3 ? std::optional(args.integer(2)) : std::nullopt);
}

template <TypeId kType>
int32_t position(string_view text, string_view wanted) {
  const size_t found = find_text(text, wanted);
  return found == kNotFound ? 0 : length<kType>(text.substr(0, found)) + 1;
}

template <TypeId kType>
std::string overlay(const Arguments& args) {
  const int64_t start = args.integer(2);
  std::string result(part<kType>(args.text(0), 1, start - 1));
  const int64_t resume = start + args.integer(3, length<kType>(args.text(1)));
  if (resume > INT32_MAX) throw Error(SqlState::kNumericValueOutOfRange, "integer out of range");
  return result.append(args.text(1)).append(part<kType>(args.text(0), resume, std::nullopt));
}

string_view left(string_view text, int32_t count) {
  return text.substr(0, prefix_size(text, count < 0 ? character_count(text) + count : count));
}

string_view right(string_view text, int32_t count) {
  return text.substr(prefix_size(text, count < 0 ? -int64_t{count} : character_count(text) - count));
}

string_view trim_start(string_view text, string_view characters) {
  for (string_view rest = text; !rest.empty() && find_text(characters, take_character(rest)) != kNotFound; text = rest)
    count_work(characters.size());
  return text;
}

string_view trim_end(string_view text, string_view characters) {
  while (!text.empty()) {
    count_work(characters.size() + 1);
    size_t last = text.size() - 1;
    while (last > 0 && is_continuation(text[last])) --last;
    if (find_text(characters, text.substr(last)) == kNotFound) break;
    text = text.substr(0, last);
  }
  return text;
}

string_view split_part(string_view text, string_view separator, int32_t wanted) {
  if (wanted == 0) throw Error(SqlState::kInvalidParameterValue, "field position must not be zero");
  if (separator.empty()) return wanted == 1 || wanted == -1 ? text : string_view();
  if (wanted < 0) {
    wanted += 2;
    for (size_t at = find_text(text, separator); at != kNotFound;
         at = find_text(text, separator, at + separator.size()), count_work())
      ++wanted;
    if (wanted <= 0) return {};
  }
  for (; wanted > 1; --wanted, count_work()) {
    const size_t found = find_text(text, separator);
    if (found == kNotFound) return {};
    text.remove_prefix(found + separator.size());
  }
  return text.substr(0, find_text(text, separator));
}

int32_t bit_length(string_view text) {
  if (text.size() > INT32_MAX / 8) throw Error(SqlState::kNumericValueOutOfRange, "integer out of range");
  return static_cast<int32_t>(text.size()) * 8;
}

void add_lengths(Registry& registry) {
  const Overload characters = with_id(FunctionId::kLength, overload({kText}, kInteger, length<kText>, kInfallible));
  const auto bytes = [](TypeId id) { return overload({id}, kInteger, length<kBytea>, kInfallible); };
  registry.add("length", "the number of characters, or of a bytea's bytes", {characters, bytes(kBytea)});
  for (const char* name : {"char_length", "character_length"})
    registry.add(name, "the number of characters", {characters});
  registry.add("octet_length", "the number of bytes", {bytes(kText), bytes(kChar), bytes(kBytea)});
  registry.add("bit_length", "the number of bits",
               {overload({kText}, kInteger, bit_length), overload({kBytea}, kInteger, bit_length)});
}

void add_trims(Registry& registry) {
  const auto add_trim = [&](FunctionId id, const char* name, const char* summary,
                            string_view (*trim)(const Arguments&)) {
    registry.add(name, summary, with_id(id, with_optional(1, overload({kText, kText}, kText, trim, kInfallible))));
  };
  add_trim(
      FunctionId::kTrimBoth, "btrim",
      "`trim(BOTH characters FROM text)`: removes spaces, or the given characters, from both ends",
      [](const Arguments& args) { return trim_end(trim_start(args.text(0), args.text(1, " ")), args.text(1, " ")); });
  add_trim(FunctionId::kTrimStart, "ltrim", "`trim(LEADING …)`: the same as `btrim`, at the start",
           [](const Arguments& args) { return trim_start(args.text(0), args.text(1, " ")); });
  add_trim(FunctionId::kTrimEnd, "rtrim", "`trim(TRAILING …)`: the same as `btrim`, at the end",
           [](const Arguments& args) { return trim_end(args.text(0), args.text(1, " ")); });
}

}  // namespace

void add_substrings(Registry& registry) {
  add_lengths(registry);
  add_trims(registry);
  for (const auto& [name, summary] :
       {std::pair("substr", "the characters from a position, counted from 1, and perhaps only so many"),
        std::pair("substring",
                  "`substring(text FROM start FOR count)`; `substring(text FROM regex)` gives the match or "
                  "its first group; `substring(text SIMILAR pattern ESCAPE escape)`")}) {
    registry.add(name, summary,
                 with_id(FunctionId::kSubstring,
                         with_optional(2, overload({kText, kInteger, kInteger}, kText, substring<kText>))));
    registry.add(name, "", with_optional(2, overload({kBytea, kInteger, kInteger}, kBytea, substring<kBytea>)));
  }
  const Overload search =
      with_id(FunctionId::kPosition, overload({kText, kText}, kInteger, position<kText>, kInfallible));
  registry.add("position", "`position(part IN text)`: where the part starts, or 0",
               {search, overload({kBytea, kBytea}, kInteger, position<kBytea>, kInfallible)});
  registry.add("strpos", "where the second text starts in the first, or 0", {search});
  registry.add("overlay", "`overlay(text PLACING part FROM start FOR count)`",
               with_optional(3, overload({kText, kText, kInteger, kInteger}, kText, overlay<kText>)));
  registry.add("overlay", "",
               with_optional(3, overload({kBytea, kBytea, kInteger, kInteger}, kBytea, overlay<kBytea>)));
  registry.add("left", "the first n characters, or all but the last -n",
               {with_id(FunctionId::kLeft, overload({kText, kInteger}, kText, left, kInfallible))});
  registry.add("right", "the last n characters, or all but the first -n",
               {overload({kText, kInteger}, kText, right, kInfallible)});
  registry.add("split_part", "the nth field between separators; a negative n counts from the end",
               {overload({kText, kText, kInteger}, kText, split_part)});
  const auto starts_with = +[](string_view text, string_view start) { return text.starts_with(start); };
  for (const char* name : {"starts_with", "^@"}) {
    registry.add(name, "whether the first text starts with the second",
                 {with_id(FunctionId::kStartsWith, overload({kText, kText}, kBoolean, starts_with, kInfallible))});
  }
}

}  // namespace tenon::expression
