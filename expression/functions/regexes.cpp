// The operators and functions on regular expressions. RE2 matches in linear time, whatever the pattern.
#include <re2/re2.h>

#include "core/abandonable.h"
#include "core/charge.h"
#include "core/deferred_refusal.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/parse.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"
#include "types/arrays/array.h"
#include "types/patterns/compile.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;

// Thread-safe. RE2 leaks if an allocation fails inside it, so none is refused there.
class Regex {
 public:
  Regex(string_view pattern, string_view letters) {
    RegexFlags flags;
    flags.apply(letters);
    global_ = flags.global;
    const Re2Pattern translated = to_re2(pattern, flags);
    pattern_ = pattern;
    letters_ = letters;
    compiled_ = compile_regex(translated.text, !translated.shortest);
    steps_for_byte_ = static_cast<size_t>(compiled_->ProgramSize()) * (1 + group_count() / 4);
    count_work(steps_for_byte_ * kKilobyte);
    if (translated.shortest) shortest_ = compile_regex(*translated.shortest, false);
  }

  [[nodiscard]] bool is(string_view pattern, string_view letters) const {
    return pattern == pattern_ && letters == letters_;
  }
  [[nodiscard]] bool is_global() const { return global_; }
  [[nodiscard]] int group_count() const { return compiled_->NumberOfCapturingGroups(); }
  // Whether one search could take a good part of a second: at worst each byte meets each instruction, for each group.
  [[nodiscard]] bool may_be_slow_on(string_view text) const { return most_steps(text) > 20'000'000; }
  [[nodiscard]] bool search(string_view text, size_t from, std::span<re2::StringPiece> groups) const {
    count_work(most_steps(text));
    const DeferredRefusal deferred;
    const auto count = static_cast<int>(groups.size());
    if (!shortest_ || count == 0)
      return compiled_->Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), count);
    // First the extent of the match, and then each group takes its share of that by its own preference.
    if (!shortest_->Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), 1)) return false;
    const size_t start = groups[0].data() - text.data();
    return count == 1 ||
           compiled_->Match(text, start, start + groups[0].size(), RE2::ANCHOR_BOTH, groups.data(), count);
  }

 private:
  [[nodiscard]] size_t most_steps(string_view text) const { return (text.size() + 1) * steps_for_byte_; }

  size_t steps_for_byte_ = 0;
  std::string pattern_;
  std::string letters_;
  bool global_ = false;
  std::unique_ptr<const RE2> compiled_;
  std::unique_ptr<const RE2> shortest_;
};

// The matches in one text, from left to right.
class Matches {
 public:
  // `start` counts characters from 1. Groups after `last_group` are not found, which is faster.
  Matches(const Regex& regex, string_view text, int32_t start, int last_group)
      : regex_(regex), text_(text), groups_(std::min(last_group, regex.group_count()) + 1) {
    from_ = start == 1 || start - 1 <= character_count(text) ? prefix_size(text, start - 1) : text.size() + 1;
  }

  bool next() {
    if (from_ > text_.size() || !regex_.search(text_, from_, {groups_.data(), groups_.size()})) return false;
    from_ = offset_of(*group(0)) + groups_[0].size();
    if (groups_[0].empty()) from_ += std::max<size_t>(prefix_size(text_.substr(from_), 1), 1);
    return true;
  }
  bool advance(int32_t count) {
    while (count > 0 && next()) --count;
    return count == 0;
  }
  // Group 0 is the whole match.
  [[nodiscard]] std::optional<string_view> group(size_t number) const {
    if (number >= groups_.size() || groups_[number].data() == nullptr) return std::nullopt;
    return string_view(groups_[number].data(), groups_[number].size());
  }
  [[nodiscard]] size_t offset_of(string_view part) const { return part.data() - text_.data(); }

 private:
  const Regex& regex_;
  string_view text_;
  boost::container::small_vector<re2::StringPiece, 4> groups_;
  size_t from_ = 0;
};

// The integer argument at `position`, which is `least` if left out.
int32_t at_least(const Arguments& args, size_t position, int32_t least, string_view name) {
  const int32_t value = args.integer(position, least);
  if (value < least)
    throw Error(SqlState::kInvalidParameterValue, "invalid value for parameter \"{}\": {}", name, value);
  return value;
}

bool is_found(const Regex& regex, const Arguments& args) { return regex.search(args.text(0), 0, {}); }
bool is_absent(const Regex& regex, const Arguments& args) { return !is_found(regex, args); }

int32_t count(const Regex& regex, const Arguments& args) {
  Matches matches(regex, args.text(0), at_least(args, 2, 1, "start"), 0);
  int32_t found = 0;
  while (matches.next()) ++found;
  return found;
}

// The arguments 2 and 3 are the start and which match. In a pattern with no group, group 1 is the whole match.
std::optional<string_view> find_part(const Regex& regex, const Arguments& args, int32_t group) {
  if (group == 1 && regex.group_count() == 0) group = 0;
  Matches matches(regex, args.text(0), at_least(args, 2, 1, "start"), group);
  return matches.advance(at_least(args, 3, 1, "n")) ? matches.group(group) : std::nullopt;
}

std::optional<string_view> first_group(const Regex& regex, const Arguments& args) { return find_part(regex, args, 1); }

std::optional<string_view> substr(const Regex& regex, const Arguments& args) {
  return find_part(regex, args, at_least(args, 5, 0, "subexpr"));
}

int32_t instr(const Regex& regex, const Arguments& args) {
  const int32_t after = at_least(args, 4, 0, "endoption");
  if (after > 1) throw Error(SqlState::kInvalidParameterValue, "invalid value for parameter \"endoption\": {}", after);
  const std::optional<string_view> part = find_part(regex, args, at_least(args, 6, 0, "subexpr"));
  return part ? character_count({args.text(0).data(), part->data() + after * part->size()}) + 1 : 0;
}

void append_replacement(std::string& out, string_view replacement, const Matches& matches) {
  while (!replacement.empty()) {
    out += take_while(replacement, [](char c) { return c != '\\'; });
    if (!take_char(replacement, '\\')) break;
    const char next = replacement.empty() ? ' ' : replacement[0];
    if (next == '&' || (next >= '1' && next <= '9')) {
      out += matches.group(next == '&' ? 0 : next - '0').value_or("");
      replacement.remove_prefix(1);
    } else {
      take_char(replacement, '\\');
      out += '\\';
    }
    count_work(out.size());
    check_text_size(out.size());
  }
  check_text_size(out.size());
}

// `which` is the match to replace, or 0 for all.
std::string replace(const Regex& regex, const Arguments& args, int32_t start, int32_t which) {
  constexpr int kLastGroup = 9;
  const string_view text = args.text(0);
  Matches matches(regex, text, start, args.text(2).find('\\') == string_view::npos ? 0 : kLastGroup);
  std::string result;
  size_t copied = 0;
  for (bool found = matches.advance(std::max(which, 1)); found; found = which == 0 && matches.next()) {
    const string_view match = *matches.group(0);
    result += text.substr(copied, matches.offset_of(match) - copied);
    append_replacement(result, args.text(2), matches);
    copied = matches.offset_of(match) + match.size();
  }
  return result.append(text.substr(copied));
}

std::string replace_by_flags(const Regex& regex, const Arguments& args) {
  return replace(regex, args, 1, regex.is_global() ? 0 : 1);
}

std::string replace_by_position(const Regex& regex, const Arguments& args) {
  return replace(regex, args, at_least(args, 3, 1, "start"), args.size() > 4 ? at_least(args, 4, 0, "n") : 1);
}

// The groups of a match, or all of it if the pattern has none.
void append_groups(std::string& out, const Regex& regex, const Matches& matches) {
  Packer groups;
  for (int group = std::min(regex.group_count(), 1); group <= regex.group_count(); ++group)
    groups.add(matches.group(group));
  append_array(out, kText, groups);
}

std::optional<std::string> first_match(const Regex& regex, const Arguments& args) {
  Matches matches(regex, args.text(0), 1, regex.group_count());
  if (!matches.next()) return std::nullopt;
  std::string array;
  append_groups(array, regex, matches);
  return array;
}

// Each match is a row of one field, for an array holds no arrays.
std::string all_matches(const Regex& regex, const Arguments& args) {
  Matches matches(regex, args.text(0), 1, regex.group_count());
  Packer rows;
  while ((rows.size() == 0 || regex.is_global()) && matches.next()) {
    Packer field;
    field.add_by([&](std::string& out) { append_groups(out, regex, matches); });
    rows.add_by([&](std::string& out) { field.append_to(out); });
  }
  std::string array;
  append_array(array, kRow, rows);
  return array;
}

// An empty match does not cut at either end of the text, nor right after another match.
std::string split_at_matches(const Regex& regex, const Arguments& args) {
  const string_view text = args.text(0);
  Matches matches(regex, text, 1, 0);
  Packer parts;
  size_t start = 0;
  while (matches.next()) {
    const string_view match = matches.group(0).value_or("");
    const size_t offset = matches.offset_of(match);
    if (offset >= text.size() || offset + match.size() <= start) continue;
    parts.add(text.substr(start, offset - start));
    start = offset + match.size();
  }
  parts.add(text.substr(start));
  std::string array;
  append_array(array, kText, parts);
  return array;
}

// Where a function's flags come from. Its pattern is always the second argument.
struct FlagSource {
  size_t position = SIZE_MAX;
  string_view otherwise;
  bool allows_global = false;

  [[nodiscard]] std::shared_ptr<const Regex> compile(string_view pattern, string_view letters) const {
    auto regex = std::make_shared<const Regex>(pattern, letters);
    if (regex->is_global() && !allows_global) {
      throw Error(SqlState::kInvalidParameterValue, "only regexp_replace and regexp_matches take the flag g");
    }
    return regex;
  }

  // Null unless the pattern and the flags are constants.
  [[nodiscard]] std::shared_ptr<const Regex> compile_constant(const Binding& binding) const {
    const std::optional<std::string> pattern = constant_text(binding, 1);
    const auto letters = position < binding.args.size() ? constant_text(binding, position) : std::string(otherwise);
    return pattern && letters ? compile(*pattern, *letters) : nullptr;
  }
};

// RE2 cannot be interrupted.
template <typename Out>
Out apply_regex(Out (*apply)(const Regex&, const Arguments&), const std::shared_ptr<const Regex>& regex,
                std::span<const Vector> args, size_t row) {
  if (!regex->may_be_slow_on(args[0].data<Text>()[row].view())) return apply(*regex, {args, row});
  const auto result = std::make_shared<Out>();
  run_abandonable([=, kept = std::vector(args.begin(), args.end())] { *result = apply(*regex, {kept, row}); });
  return std::move(*result);
}

template <typename Out>
Overload regex_overload(std::initializer_list<TypeId> parameters, TypeId result,
                        Out (*apply)(const Regex&, const Arguments&), FlagSource flags = {}) {
  return refined(parameters, result, [=](Binding& binding) {
    // A char(n) is tested with its padding.
    if (result == kBoolean && binding.args[0]->type.is_string()) binding.types[0] = binding.args[0]->type;
    binding.kernel = [=, constant = flags.compile_constant(binding)](const Call& call) {
      std::shared_ptr<const Regex> regex = constant;
      return map_row_numbers(call, [&](size_t row) {
        const Arguments args(call.args, row);
        const string_view letters = args.text(flags.position, flags.otherwise);
        if (!constant && !(regex && regex->is(args.text(1), letters))) regex = flags.compile(args.text(1), letters);
        return apply_regex(apply, regex, call.args, row);
      });
    };
  });
}

template <typename Out>
std::vector<Overload> regex_to_array(const Type& element, Out (*apply)(const Regex&, const Arguments&),
                                     bool allows_global = false) {
  Overload full = regex_overload({kText, kText, kText}, kArray, apply, {2, "", allows_global});
  full.result = Type::array_of(element);
  return with_optional(2, full);
}

Vector substring_similar(const Call& call) {
  std::shared_ptr<const Regex> regex;
  return map_row_numbers(call, [&](size_t row) {
    const Arguments args(call.args, row);
    const std::string pattern = similar_to_regex(args.text(1), args.text(2));
    if (!regex || !regex->is(pattern, "")) regex = std::make_shared<const Regex>(pattern, "");
    return apply_regex(first_group, regex, call.args.first(2), row);
  });
}

}  // namespace

void add_regexes(Registry& registry) {
  const FlagSource any_case{.otherwise = "i"};
  registry.add("~", "matches a regular expression; before an integer, bitwise NOT",
               {regex_overload({kText, kText}, kBoolean, is_found)});
  registry.add("~*", "matches, without regard to case", {regex_overload({kText, kText}, kBoolean, is_found, any_case)});
  registry.add("!~", "does not match", {regex_overload({kText, kText}, kBoolean, is_absent)});
  registry.add("!~*", "does not match, without regard to case",
               {regex_overload({kText, kText}, kBoolean, is_absent, any_case)});
  registry.add("similar_to_escape", "",
               with_optional(1, overload(
                                    {kText, kText}, kText, +[](const Arguments& args) {
                                      return similar_to_regex(args.text(0), args.text(1, "\\"));
                                    })));
  registry.add("substring", "",
               {regex_overload({kText, kText}, kText, first_group),
                overload({kText, kText, kText}, kText, Kernel(substring_similar))});
  registry.add("regexp_like", "`(text, pattern [, flags])`: whether it matches",
               with_optional(2, regex_overload({kText, kText, kText}, kBoolean, is_found, {2})));
  registry.add("regexp_match", "`(text, pattern [, flags])`: the groups of the first match",
               regex_to_array(kText, first_match));
  registry.add("regexp_matches", "as `regexp_match`, with a row for the first match, or with the flag `g` for each",
               regex_to_array(Type::row_of({Type::array_of(kText)}, {""}), all_matches, true), FunctionKind::kSet);
  registry.add("regexp_split_to_array", "`(text, pattern [, flags])`: the parts between the matches",
               regex_to_array(kText, split_at_matches));
  registry.add("regexp_split_to_table", "as `regexp_split_to_array`, with a row for each part",
               regex_to_array(kText, split_at_matches), FunctionKind::kSet);
  registry.add("regexp_count", "`(text, pattern [, start [, flags]])`: the number of matches",
               with_optional(2, regex_overload({kText, kText, kInteger, kText}, kInteger, count, {3})));
  registry.add(
      "regexp_substr", "`(text, pattern [, start [, n [, flags [, group]]]])`: the nth match",
      with_optional(2, regex_overload({kText, kText, kInteger, kInteger, kText, kInteger}, kText, substr, {4})));
  registry.add("regexp_instr",
               "`(text, pattern [, start [, n [, end [, flags [, group]]]]])`: where the nth match starts or ends",
               with_optional(2, regex_overload({kText, kText, kInteger, kInteger, kInteger, kText, kInteger}, kInteger,
                                               instr, {5})));
  registry.add(
      "regexp_replace",
      "`(text, pattern, replacement [, start [, n]] [, flags])`: replaces the first match, the nth, or with the "
      "flag `g` all; `\\1` stands for a group and `\\&` for the match",
      with_optional(3, regex_overload({kText, kText, kText, kText}, kText, replace_by_flags, {3, "", true})));
  registry.add("regexp_replace", "",
               with_optional(4, regex_overload({kText, kText, kText, kInteger, kInteger, kText}, kText,
                                               replace_by_position, {5, "", true})));
}

}  // namespace tenon::expression
