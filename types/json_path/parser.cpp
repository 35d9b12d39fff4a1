#include "core/deep_thread.h"
#include "core/names.h"
#include "types/decimal/decimal.h"
#include "types/json/jsonb.h"
#include "types/json_path/path.h"
#include "types/json_path/tokens.h"

namespace tenon {
namespace {

template <typename... Operands>
PathNode node_of(PathKind kind, Operands... operands) {
  PathNode node{kind};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

PathNode number_literal(const Decimal& number) {
  return {PathKind::kLiteral, Jsonb::scalar(JsonKind::kNumber, number.text())};
}

// The flags in the order in which they are printed.
std::string checked_regex_flags(std::string_view given) {
  constexpr std::string_view kFlags = "ismxq";
  std::string_view rest = given;
  take_while(rest, [&](char c) { return kFlags.find(c) != std::string_view::npos; });
  if (!rest.empty()) {
    throw Error(SqlState::kSyntaxError, "invalid input syntax for type jsonpath")
        .detail("The flags of like_regex are i, s, m, x and q.");
  }
  std::string flags;
  std::ranges::copy_if(kFlags, std::back_inserter(flags),
                       [&](char c) { return given.find(c) != std::string_view::npos; });
  if (flags.ends_with('x')) throw not_supported("the flag \"x\" of like_regex");
  return flags;
}

class PathParser {
 public:
  explicit PathParser(std::string_view text) : tokens_(path_tokens(text)) {}

  JsonPath parse() {
    const bool is_strict = take("strict");
    if (!is_strict) take("lax");
    JsonPath path{is_strict, disjunction()};
    require(is_at(Token::kEnd));
    return path;
  }

 private:
  using enum PathKind;
  using Token = PathToken::Kind;

  [[nodiscard]] const PathToken& token() const { return tokens_[at_]; }
  [[nodiscard]] bool is_at(Token kind) const { return token().kind == kind; }

  void require(bool holds) const {
    if (holds) return;
    if (is_at(Token::kEnd)) throw Error(SqlState::kSyntaxError, "syntax error at end of jsonpath input");
    throw Error(SqlState::kSyntaxError, "syntax error at or near \"{}\" of jsonpath input", shown_text(token().text));
  }

  // A symbol or a keyword.
  bool take(std::string_view text) {
    const bool found = (is_at(Token::kSymbol) || is_at(Token::kWord)) && equal_ignoring_case(token().text, text) &&
                       is_at(Token::kWord) == is_letter(text[0]);
    at_ += found ? 1 : 0;
    return found;
  }

  std::optional<PathKind> take_one_of(PathKind first, PathKind last) {
    for (auto i = static_cast<int>(first); i <= static_cast<int>(last); ++i) {
      if (take(spelling_of(static_cast<PathKind>(i)))) return static_cast<PathKind>(i);
    }
    return std::nullopt;
  }

  const std::string& take_text(Token kind) {
    require(is_at(kind));
    return tokens_[at_++].text;
  }

  PathNode string_literal() { return {kLiteral, Jsonb::scalar(JsonKind::kString, take_text(Token::kString))}; }

  // A predicate that has steps is a value.
  [[nodiscard]] PathNode checked(PathNode node, bool is_predicate) const {
    require((node.is_predicate() && node.steps.empty()) == is_predicate);
    return node;
  }

  PathNode chain(PathKind first, PathKind last, PathNode (PathParser::*operand)()) {
    PathNode left = (this->*operand)();
    while (const std::optional<PathKind> kind = take_one_of(first, last)) {
      const bool of_predicates = *kind <= kAnd;
      PathNode right = checked((this->*operand)(), of_predicates);
      left = node_of(*kind, checked(std::move(left), of_predicates), std::move(right));
    }
    return left;
  }

  PathNode disjunction() { return chain(kOr, kOr, &PathParser::conjunction); }
  PathNode conjunction() { return chain(kAnd, kAnd, &PathParser::comparison); }
  PathNode sum() { return chain(kAdd, kSubtract, &PathParser::product); }
  PathNode product() { return chain(kMultiply, kModulo, &PathParser::signed_value); }
  PathNode value() { return checked(sum(), false); }

  PathNode bracketed(bool is_predicate) {
    require(take("("));
    PathNode node = checked(disjunction(), is_predicate);
    require(take(")"));
    return node;
  }

  PathNode comparison() {
    if (take("!")) return node_of(kNot, take("exists") ? node_of(kExists, bracketed(false)) : bracketed(true));
    if (take("exists")) return node_of(kExists, bracketed(false));
    PathNode left = sum();
    if (const std::optional<PathKind> kind = take_one_of(kEqual, kGreaterEqual))
      return node_of(*kind, checked(std::move(left), false), value());
    if (take("starts")) {
      require(take("with"));
      return node_of(kStartsWith, checked(std::move(left), false),
                     is_at(Token::kVariable) ? PathNode{kVariable, take_text(Token::kVariable)} : string_literal());
    }
    if (!take("like_regex")) return left;
    PathNode node = node_of(kLikeRegex, checked(std::move(left), false), string_literal());
    if (take("flag")) node.text = checked_regex_flags(take_text(Token::kString));
    return node;
  }

  PathNode signed_value() {
    check_stack_depth();
    const std::optional<PathKind> sign = take_one_of(kPlus, kMinus);
    if (!sign) return path();
    PathNode operand = checked(signed_value(), false);
    const Jsonb literal(operand.text);
    if (operand.kind != kLiteral || literal.kind() != JsonKind::kNumber || !operand.steps.empty())
      return node_of(*sign, std::move(operand));
    if (sign == kPlus) return operand;
    return number_literal(-Decimal::parse(literal.text()));
  }

  PathNode path() {
    const bool is_bracketed = take("(");
    PathNode node = is_bracketed ? disjunction() : start();
    require(!is_bracketed || take(")"));
    if (is_bracketed && take("is")) {
      require(take("unknown"));
      return node_of(kIsUnknown, checked(std::move(node), true));
    }
    while (std::optional<PathNode> next = step()) node.steps.push_back(*std::move(next));
    return node;
  }

  PathNode start() {
    if (is_at(Token::kString)) return string_literal();
    if (is_at(Token::kVariable)) return {kVariable, take_text(Token::kVariable)};
    if (is_at(Token::kInteger) || is_at(Token::kNumber)) return number_literal(Decimal::parse(take_text(token().kind)));
    for (const Jsonb word : {Jsonb::null(), Jsonb::boolean(true), Jsonb::boolean(false)}) {
      if (token().text == word.text() && take(word.text())) return {kLiteral, std::string(word.stored())};
    }
    const std::optional<PathKind> kind = take_one_of(kRoot, kLast);
    require(kind.has_value());
    if (kind == kCurrent && open_filters_ == 0)
      throw Error(SqlState::kSyntaxError, "@ is not allowed in root expressions");
    if (kind == kLast && open_subscripts_ == 0)
      throw Error(SqlState::kSyntaxError, "LAST is allowed only in array subscripts");
    return {*kind};
  }

  std::optional<PathNode> step() {
    if (take("[")) return subscripts();
    if (take(".")) return member();
    if (!take("?")) return std::nullopt;
    ++open_filters_;
    PathNode filter = node_of(kFilter, bracketed(true));
    --open_filters_;
    return filter;
  }

  PathNode subscripts() {
    PathNode node{take("*") ? kEveryElement : kElements};
    ++open_subscripts_;
    while (node.kind == kElements && (node.operands.empty() || take(","))) {
      PathNode from = value();
      node.operands.push_back(take("to") ? node_of(kRange, std::move(from), value()) : std::move(from));
    }
    --open_subscripts_;
    require(take("]"));
    return node;
  }

  PathNode member() {
    if (take("*")) return {kEveryValue};
    if (take("**")) return descendants();
    if (is_at(Token::kString)) return {kKey, take_text(Token::kString)};
    require(is_at(Token::kWord));
    if (const PathToken& next = tokens_[at_ + 1]; next.kind != Token::kSymbol || next.text != "(")
      return {kKey, take_text(Token::kWord)};
    const std::optional<PathKind> method = take_one_of(kType, kDatetime);
    require(method && take("("));
    PathNode node =
        method == kDatetime && is_at(Token::kString) ? node_of(kDatetime, string_literal()) : PathNode{*method};
    require(take(")"));
    return node;
  }

  PathNode descendants() {
    PathNode node{kDescendants};
    if (!take("{")) return node;
    node.first_level = level();
    node.last_level = take("to") ? level() : node.first_level;
    require(take("}"));
    return node;
  }

  uint32_t level() {
    if (take("last")) return PathNode::kLastLevel;
    return Decimal::parse(take_text(Token::kInteger)).to_integer(TypeId::kInteger);
  }

  std::vector<PathToken> tokens_;
  size_t at_ = 0;
  int open_filters_ = 0;
  int open_subscripts_ = 0;
};

}  // namespace

std::string_view spelling_of(PathKind kind) {
  constexpr std::string_view kSpellings[]{
      "||",  "&&",         "==",     "!=",   "<",    "<=",    ">",       ">=",     "starts with", "like_regex",
      "!",   "is unknown", "exists", "+",    "-",    "*",     "/",       "%",      "+",           "-",
      "",    "$",          "$",      "@",    "last", ".",     ".*",      "[*]",    "[",           "to",
      ".**", "?",          "type",   "size", "abs",  "floor", "ceiling", "double", "keyvalue",    "datetime"};
  static_assert(std::size(kSpellings) == static_cast<size_t>(PathKind::kDatetime) + 1);
  return kSpellings[static_cast<size_t>(kind)];
}

std::string regex_flags_of(const PathNode& node) {
  const auto has = [&](char flag) { return node.text.find(flag) != std::string::npos; };
  const char* newlines = has('s') ? (has('m') ? "w" : "s") : (has('m') ? "n" : "p");
  return std::string(has('q') ? "q" : newlines) + (has('i') ? "i" : "");
}

JsonPath parse_json_path(std::string_view text) {
  if (trim_blanks(text).empty()) throw_bad_input(Parsed::kBadSyntax, TypeId::kJsonPath, text);
  return PathParser(text).parse();
}

}  // namespace tenon
