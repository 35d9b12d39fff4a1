#include "types/patterns/regex_syntax.h"

#include <cctype>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/memory.h"
#include "types/strings/characters.h"

namespace tenon {
namespace {

using std::string_view;

bool is_one_of(char c, string_view set) { return set.find(c) != string_view::npos; }
bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

Error invalid_regex(string_view reason) {
  return {SqlState::kInvalidRegularExpression, "invalid regular expression: {}", reason};
}

// Escaped where RE2 would give it a meaning.
void append_literal(std::string& out, char c) {
  if (std::ispunct(static_cast<unsigned char>(c)) != 0) out += '\\';
  out += c;
}

// In PostgreSQL a whole pattern matches as much or as little as it can. Its first part that has a preference decides.
class Greed {
 public:
  void add_atom() { groups_.back() = {groups_.back().overall(), Preference::kNone}; }
  // A count such as {3} is no quantifier here: it leaves its atom's preference.
  void quantify(bool greedy) { groups_.back().last_atom = greedy ? Preference::kLongest : Preference::kShortest; }
  void add_alternative() { groups_.back().earlier = Preference::kLongest; }
  void open_group() { groups_.emplace_back(); }
  void close_group() {
    if (groups_.size() == 1) return;
    const Preference inner = groups_.back().overall();
    groups_.pop_back();
    groups_.back().last_atom = inner;
  }
  [[nodiscard]] bool prefers_shortest() const { return groups_.front().overall() == Preference::kShortest; }

 private:
  enum class Preference : uint8_t { kNone, kLongest, kShortest };
  struct Group {
    Preference earlier = Preference::kNone;
    Preference last_atom = Preference::kNone;

    [[nodiscard]] Preference overall() const { return earlier != Preference::kNone ? earlier : last_atom; }
  };

  std::vector<Group> groups_{1};
};

class Translator {
 public:
  Translator(string_view pattern, RegexFlags flags) : rest_(pattern), flags_(flags) {}

  Re2Pattern run() {
    if (!flags_.literal && (rest_.starts_with("***=") || rest_.starts_with("***:"))) {
      flags_.literal = rest_[3] == '=';
      rest_.remove_prefix(4);
    }
    if (!flags_.literal) take_embedded_flags();
    if (flags_.ignore_case) out_ += "(?i)";
    if (!flags_.stops_at_newline) out_ += "(?s)";
    if (flags_.anchors_at_newline) out_ += "(?m)";
    while (!rest_.empty()) flags_.literal ? append_literal(out_, take()) : translate_next();
    if (!greed_.prefers_shortest()) return {out_};
    std::string shortest;
    size_t copied = 0;
    for (const size_t end : greedy_ends_) {
      shortest.append(out_, copied, end - copied) += '?';
      copied = end;
    }
    return {out_, shortest.append(out_, copied)};
  }

 private:
  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  void take_embedded_flags() {
    if (!rest_.starts_with("(?") || rest_.size() < 3 || !is_letter(rest_[2])) return;
    rest_.remove_prefix(2);
    const string_view letters = take_while(rest_, is_letter);
    if (!take_char(rest_, ')') || letters.find_first_not_of("bceimnpqstwx") != string_view::npos) {
      throw invalid_regex("invalid embedded option");
    }
    flags_.apply(letters);
  }

  void translate_next() {
    const char c = take();
    if (flags_.expanded && (c == '#' || is_blank(c))) {
      take_while(rest_, [c](char next) { return c == '#' && next != '\n'; });
      return;
    }
    if (is_one_of(c, "*+?") || (c == '{' && !rest_.empty() && is_digit(rest_[0]))) return translate_quantifier(c);
    if (c == '(' && rest_.starts_with("?#")) {
      take_while(rest_, [](char next) { return next != ')'; });
      take_char(rest_, ')');
      return;
    }
    can_repeat_ = !is_one_of(c, "^$(|") && !(c == '\\' && !rest_.empty() && is_one_of(rest_[0], "AZmMyY"));
    c == ')' ? greed_.close_group() : greed_.add_atom();
    if (c == '|') greed_.add_alternative();
    if (c == '(') greed_.open_group();
    if (c == '\\') return translate_escape(false);
    if (c == '[') return translate_bracket();
    if (c == '(' && rest_.starts_with('?')) return translate_special_group();
    out_ += c;
  }

  void translate_quantifier(char first) {
    constexpr int32_t kMostRepeats = 255;
    if (!std::exchange(can_repeat_, false)) throw invalid_regex("quantifier operand invalid");
    out_ += first;
    bool is_count = false;
    if (first == '{') {
      const int32_t fewest = small_number(take_while(rest_, is_digit));
      is_count = !take_char(rest_, ',');
      const string_view most = take_while(rest_, is_digit);
      if (!take_char(rest_, '}') || std::max(fewest, small_number(most)) > kMostRepeats) {
        throw invalid_regex("invalid repetition count(s)");
      }
      out_ +=
          fmt::format("{}{}{}}}", fewest, is_count ? "" : ",", most.empty() ? "" : std::to_string(small_number(most)));
    }
    const bool greedy = !take_char(rest_, '?');
    greedy ? greedy_ends_.push_back(out_.size()) : void(out_ += '?');
    if (!is_count) greed_.quantify(greedy);
  }

  void translate_special_group() {
    if (rest_.starts_with("?=") || rest_.starts_with("?!") || rest_.starts_with("?<=") || rest_.starts_with("?<!")) {
      throw not_supported("look-ahead or look-behind in a regular expression");
    }
    if (!rest_.starts_with("?:")) throw invalid_regex("quantifier operand invalid");
    rest_.remove_prefix(2);
    out_ += "(?:";
  }

  void translate_bracket() {
    out_ += '[';
    const bool negated = take_char(rest_, '^');
    if (negated) out_ += flags_.stops_at_newline ? "^\\n" : "^";
    if (rest_.starts_with(']') || rest_.starts_with('-')) append_literal(out_, take());
    while (!take_char(rest_, ']')) {
      if (rest_.empty()) throw invalid_regex("brackets [] not balanced");
      if (rest_.starts_with("[.") || rest_.starts_with("[=") || rest_.starts_with("[:<:]") ||
          rest_.starts_with("[:>:]")) {
        throw not_supported(
            fmt::format("\"{}\" in a regular expression's brackets", rest_.substr(0, rest_.find(']') + 1)));
      }
      const size_t class_end = rest_.starts_with("[:") ? rest_.find(":]") : string_view::npos;
      if (class_end != string_view::npos) {
        out_ += rest_.substr(0, class_end + 2);
        rest_.remove_prefix(class_end + 2);
      } else {
        take_char(rest_, '\\') ? translate_escape(true) : void(out_ += take());
      }
    }
    out_ += ']';
  }

  void translate_escape(bool in_bracket) {
    if (rest_.empty()) throw invalid_regex("invalid escape \\ sequence");
    const char c = take();
    if (!is_letter(c) && !is_digit(c)) return append_literal(out_, c);
    if (is_digit(c) && c != '0') throw not_supported("a back-reference in a regular expression");
    switch (c) {
      case 'b': out_ += "\\x08"; break;
      case 'B': out_ += "\\\\"; break;
      case 'e': out_ += "\\x1b"; break;
      case 's': out_ += in_bracket ? "[:space:]" : "[[:space:]]"; break;
      case 'S': out_ += in_bracket ? "[:^space:]" : "[[:^space:]]"; break;
      case 'u': return translate_code(4, 4);
      case 'U': return translate_code(8, 8);
      case 'x': return translate_code(1, string_view::npos);
      case 'y': out_ += "\\b"; break;
      case 'Y': out_ += "\\B"; break;
      case 'Z': out_ += "\\z"; break;
      case 'm':
      case 'M': return translate_word_edge(c == 'm');
      case 'c': throw not_supported("\\c in a regular expression");
      default:
        if (!is_one_of(c, "0aAdDfnrtvwW")) throw invalid_regex("invalid escape \\ sequence");
        (out_ += '\\') += c;
    }
  }

  void translate_code(size_t fewest, size_t most) {
    const string_view digits = rest_.substr(0, std::min(most, rest_.find_first_not_of("0123456789abcdefABCDEF")));
    if (digits.size() < fewest) throw invalid_regex("invalid escape \\ sequence");
    rest_.remove_prefix(digits.size());
    out_ += fmt::format("\\x{{{}}}", digits);
  }

  // RE2 has only "either edge of a word". That is the same where the pattern puts a word's character beside it.
  void translate_word_edge(bool start) {
    bool beside_word = false;
    if (start) {
      const size_t size = rest_.starts_with("\\w") || rest_.starts_with("\\d") ? 2 : 1;
      beside_word = !rest_.empty() && (size == 2 || is_word_character(rest_[0])) &&
                    (rest_.size() == size || !is_one_of(rest_[size], "*?{"));
    } else {
      string_view before = out_;
      if (before.ends_with('+')) before.remove_suffix(1);
      const bool escaped = before.size() > 1 && before[before.size() - 2] == '\\';
      beside_word = !before.empty() && (escaped ? is_one_of(before.back(), "wd") : is_word_character(before.back()));
    }
    if (!beside_word) throw not_supported("\\m or \\M beside anything but a word's character").hint("Use \\y.");
    out_ += "\\b";
  }

  string_view rest_;
  RegexFlags flags_;
  std::string out_;
  bool can_repeat_ = false;
  Greed greed_;
  std::vector<size_t> greedy_ends_;  // where in out_ each greedy quantifier ends
};

// Where a SIMILAR TO pattern's bracket expression ends. `text` starts after its [.
size_t bracket_size(string_view text) {
  size_t at = text.starts_with('^') ? 1 : 0;
  if (text.substr(at).starts_with(']')) ++at;
  for (int depth = 1; at < text.size(); ++at) {
    depth += text.substr(at).starts_with("[:") ? 1 : (text[at] == ']' ? -1 : 0);
    if (depth == 0) break;
  }
  return at;
}

}  // namespace

void check_pattern_size(std::string_view pattern) {
  if (pattern.size() > kMegabyte)
    throw Error(SqlState::kProgramLimitExceeded, "a template or regular expression is longer than 1 MB");
}

void RegexFlags::apply(string_view letters) {
  check_pattern_size(letters);
  for (const char letter : letters) {
    if (letter == 'b' || letter == 'e') throw not_supported(fmt::format("the regular expression flag {}", letter));
    if (!is_one_of(letter, "cgimnpqstwx")) {
      throw Error(SqlState::kInvalidParameterValue, "invalid regular expression option among \"{}\"", letters);
    }
    global |= letter == 'g';
    literal |= letter == 'q';
    if (is_one_of(letter, "ci")) ignore_case = letter == 'i';
    if (is_one_of(letter, "tx")) expanded = letter == 'x';
    if (is_one_of(letter, "mnpsw")) {
      stops_at_newline = is_one_of(letter, "mnp");
      anchors_at_newline = is_one_of(letter, "mnw");
    }
  }
}

Re2Pattern to_re2(string_view pattern, RegexFlags flags) {
  check_pattern_size(pattern);
  return Translator(pattern, flags).run();
}

// Two escaped double quotes cut the pattern in three. substring gives the middle, after the shortest first part.
std::string similar_to_regex(string_view pattern, string_view escape) {
  if (character_count(escape) > 1) {
    throw Error(SqlState::kInvalidEscapeSequence, "invalid escape string").hint("Give one character, or none.");
  }
  check_pattern_size(pattern);
  std::string regex = "^(?:";
  int separators = 0;
  bool lazy = !escape.empty() && pattern.find(std::string(escape) + '"') != string_view::npos;
  const char* bracket_end = pattern.data();
  while (!pattern.empty()) {
    const bool in_bracket = pattern.data() < bracket_end;
    const string_view character = take_character(pattern);
    if (character == escape) {
      if (in_bracket || !take_char(pattern, '"')) {
        if (!pattern.empty()) regex.append("\\").append(take_character(pattern));
        continue;
      }
      if (++separators > 2) throw Error(SqlState("2200C"), "a SIMILAR TO pattern may have only two separators");
      regex += separators == 1 ? ")(" : ")(?:";
      lazy = false;
    } else if (in_bracket) {
      regex += character == "\\" ? "\\\\" : character;
    } else if (character == "%" || character == "_") {
      regex += character == "_" ? "." : (lazy ? ".*?" : ".*");
    } else {
      if (character == "[") bracket_end = pattern.data() + bracket_size(pattern);
      if (is_one_of(character[0], "\\.^$")) regex += '\\';
      regex += character == "(" ? "(?:" : character;
      if (lazy && is_one_of(character[0], "*+?}")) regex += '?';
    }
  }
  return regex + ")$";
}

}  // namespace tenon
