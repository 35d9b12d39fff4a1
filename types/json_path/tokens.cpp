#include "types/json_path/tokens.h"

#include "types/json/strings.h"
#include "types/json_path/path.h"

namespace tenon {
namespace {

[[noreturn]] void refuse_token(std::string_view fault) {
  throw Error(SqlState::kSyntaxError, "{} in jsonpath input", fault);
}

bool is_path_blank(char c) { return is_blank(c) && c != '\v'; }

bool is_word_character(char c) {
  return !is_path_blank(c) && std::string_view("?%$.[]{}()|&!=<>@#,*:-+/\\\"").find(c) == std::string_view::npos;
}

std::optional<char32_t> take_code_point(std::string_view& rest) {
  if (!rest.starts_with("\\u")) return std::nullopt;
  rest.remove_prefix(2);
  const bool is_braced = take_char(rest, '{');
  const std::optional<char32_t> code = is_braced ? take_hex(rest, 1, 6) : take_hex(rest, 4, 4);
  if (!code || (is_braced && !take_char(rest, '}'))) refuse_token("invalid Unicode sequence");
  return code;
}

void take_escape(std::string_view& rest, std::string& text) {
  if (const std::optional<char32_t> code = take_code_point(rest))
    return append_escaped_character(text, *code, is_high_surrogate(*code) ? take_code_point(rest) : std::nullopt);
  if (rest.size() < 2 || rest[1] == '\n') refuse_token("unexpected end after backslash");
  const char letter = rest[1];
  rest.remove_prefix(2);
  if (letter == 'x') {
    const std::optional<char32_t> code = take_hex(rest, 2, 2);
    if (!code) refuse_token("invalid hexadecimal character sequence");
    return append_escaped_character(text, *code, std::nullopt);
  }
  const size_t found = std::string_view("bfnrtv").find(letter);
  text += found == std::string_view::npos ? letter : "\b\f\n\r\t\v"[found];
}

template <typename Predicate>
std::string take_with_escapes(std::string_view& rest, Predicate is_plain) {
  std::string text(take_while(rest, is_plain));
  for (; rest.starts_with('\\'); text += take_while(rest, is_plain)) take_escape(rest, text);
  return text;
}

std::string take_quoted(std::string_view& rest) {
  rest.remove_prefix(1);
  std::string text = take_with_escapes(rest, [](char c) { return c != '"' && c != '\\'; });
  if (!take_char(rest, '"')) refuse_token("unexpected end of quoted string");
  return text;
}

// Digits that run on into two or more other characters are a word, as in $.1st.
PathToken take_number(std::string_view& rest) {
  const std::string_view start = rest;
  if (!take_char(rest, '0')) take_while(rest, is_digit);
  const size_t after_integer = rest.size();
  if (take_char(rest, '.')) take_while(rest, is_digit);
  if (std::string_view exponent = rest; take_char(exponent, 'e') || take_char(exponent, 'E')) {
    take_sign(exponent);
    if (!take_while(exponent, is_digit).empty()) rest = exponent;
  }
  const std::string_view number = start.substr(0, start.size() - rest.size());
  if (std::string_view word = start; take_while(word, is_word_character).size() > number.size() + 1) {
    rest = start;
    return {PathToken::Kind::kWord, take_with_escapes(rest, is_word_character)};
  }
  if (!rest.empty() && is_word_character(rest[0])) refuse_token("trailing junk after numeric literal");
  return {rest.size() == after_integer ? PathToken::Kind::kInteger : PathToken::Kind::kNumber, std::string(number)};
}

PathToken take_token(std::string_view& rest) {
  using enum PathToken::Kind;
  const char second = rest.size() > 1 ? rest[1] : ' ';
  if (is_digit(rest[0]) || (rest[0] == '.' && is_digit(second))) return take_number(rest);
  if (rest[0] == '"') return {kString, take_quoted(rest)};
  if (rest[0] == '\\' || is_word_character(rest[0])) return {kWord, take_with_escapes(rest, is_word_character)};
  if (rest[0] == '$' && (second == '"' || is_word_character(second))) {
    rest.remove_prefix(1);
    return {kVariable, second == '"' ? take_quoted(rest) : std::string(take_while(rest, is_word_character))};
  }
  constexpr std::string_view kPairs[]{"&&", "||", "**", "<=", ">=", "==", "!=", "<>"};
  const std::string_view symbol = rest.substr(0, std::ranges::count(kPairs, rest.substr(0, 2)) + 1);
  rest.remove_prefix(symbol.size());
  return {kSymbol, std::string(symbol == "<>" ? "!=" : symbol)};
}

}  // namespace

std::vector<PathToken> path_tokens(std::string_view text) {
  std::vector<PathToken> tokens;
  for (take_while(text, is_path_blank); !text.empty(); take_while(text, is_path_blank)) {
    if (text.starts_with("/*")) {
      const size_t end = find_text(text, "*/", 2);
      if (end == std::string_view::npos) refuse_token("unexpected end of comment");
      text.remove_prefix(end + 2);
    } else if (tokens.size() == kMaxPathTokens) {
      throw Error(SqlState::kStatementTooComplex, "a jsonpath has more than {} tokens", kMaxPathTokens);
    } else {
      tokens.push_back(take_token(text));
    }
  }
  tokens.push_back({PathToken::Kind::kEnd, ""});
  return tokens;
}

}  // namespace tenon
