// LIKE and ILIKE, which the grammar spells ~~ and ~~*.
#include <cstring>

#include "core/error.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/kernels.h"

namespace tenon::expression {
namespace {

size_t character_size(std::string_view text, size_t at) {
  size_t end = at + 1;
  while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;
  return end - at;
}

// A pattern cut at each %. Every piece is matched at the first place it fits, which never needs undoing.
class LikePattern {
 public:
  explicit LikePattern(std::string_view pattern) : pieces_(1) {
    for (size_t i = 0; i < pattern.size(); count_turn(i++)) {
      if (pattern[i] == '%') {
        pieces_.emplace_back();
        continue;
      }
      const bool any = pattern[i] == '_';
      if (pattern[i] == '\\' && ++i == pattern.size()) {
        // It is an error only for a text that gets this far and has a character left.
        ends_in_escape_ = true;
        pieces_.back() = {pieces_.back().bytes + kAnyCharacter, true};
        pieces_.emplace_back();
        return;
      }
      pieces_.back().bytes += any ? kAnyCharacter : pattern[i];
      pieces_.back().has_wildcard |= any;
    }
  }

  [[nodiscard]] bool matches(std::string_view text) const {
    const bool found = matches_pieces(text);
    if (found && ends_in_escape_) {
      throw Error(SqlState::kInvalidEscapeSequence, "LIKE pattern must not end with escape character");
    }
    return found;
  }

 private:
  static constexpr char kAnyCharacter = '\xff';  // never part of UTF-8
  static constexpr size_t kNoMatch = std::string_view::npos;
  struct Piece {
    std::string bytes;
    bool has_wildcard = false;
  };

  [[nodiscard]] bool matches_pieces(std::string_view text) const {
    size_t at = match_at(pieces_.front(), text, 0);
    if (pieces_.size() == 1 || at == kNoMatch) return at == text.size();
    for (size_t i = 1; i + 1 < pieces_.size(); count_turn(i++)) {
      at = find(pieces_[i], text, at, false);
      if (at == kNoMatch) return false;
    }
    const Piece& last = pieces_.back();
    return last.has_wildcard ? find(last, text, at, true) != kNoMatch : text.substr(at).ends_with(last.bytes);
  }

  // Both return where the match ends.
  static size_t match_at(const Piece& piece, std::string_view text, size_t at) {
    for (size_t i = 0; i < piece.bytes.size(); count_turn(i++)) {
      const char byte = piece.bytes[i];
      if (at == text.size() || (byte != kAnyCharacter && byte != text[at])) return kNoMatch;
      at += byte == kAnyCharacter ? character_size(text, at) : 1;
    }
    return at;
  }
  static size_t find(const Piece& piece, std::string_view text, size_t from, bool at_end) {
    if (!piece.has_wildcard) {
      const size_t start = find_text(text, piece.bytes, from);
      return start == kNoMatch ? kNoMatch : start + piece.bytes.size();
    }
    for (; from < text.size(); from += character_size(text, from)) {
      count_work(piece.bytes.size());
      const size_t end = match_at(piece, text, from);
      if (at_end ? end == text.size() : end != kNoMatch) return end;
    }
    return kNoMatch;
  }

  std::vector<Piece> pieces_;
  bool ends_in_escape_ = false;
};

Overload like(bool ignore_case, bool negated) {
  const Kernel kernel = [=](const Call& call) {
    std::optional<LikePattern> compiled;
    const bool one_pattern = call.args[1].is_constant();
    return map_rows<uint8_t, std::string_view, std::string_view>(call, [&](auto text, auto pattern) {
      if (!compiled || !one_pattern) compiled.emplace(ignore_case ? to_lower(pattern) : std::string(pattern));
      return (ignore_case ? compiled->matches(to_lower(text)) : compiled->matches(text)) != negated;
    });
  };
  // A char(n) is matched with its padding.
  const auto refine = [](Binding& binding) {
    if (binding.args[0]->type.is_string()) binding.types[0] = binding.args[0]->type;
  };
  return {{TypeId::kText, TypeId::kText}, TypeId::kBoolean, kernel, nullptr, refine};
}

// Rewrites a pattern that has an ESCAPE clause to use the backslash.
std::string with_standard_escape(std::string_view pattern, std::string_view escape) {
  if (!escape.empty() && character_size(escape, 0) != escape.size()) {
    throw Error(SqlState::kInvalidEscapeSequence, "invalid escape string").hint("Give one character, or none.");
  }
  std::string result;
  bool escaped = false;
  for (size_t at = 0; at < pattern.size();) {
    const std::string_view character = pattern.substr(at, character_size(pattern, at));
    count_work();
    const bool escapes = !escaped && character == escape;
    result += escapes ? "\\" : (character == "\\" && !escaped ? "\\\\" : character);
    escaped = escapes;
    at += character.size();
  }
  return result;
}

}  // namespace

void add_like(Registry& registry) {
  using enum TypeId;
  registry.add("~~", "LIKE", {with_id(FunctionId::kLike, like(false, false))});
  registry.add("!~~", "NOT LIKE", {with_id(FunctionId::kNotLike, like(false, true))});
  registry.add("~~*", "ILIKE: LIKE on the `lower` of both", {like(true, false)});
  registry.add("!~~*", "NOT ILIKE", {like(true, true)});
  registry.add(
      "like_escape", "",
      {{{kText, kText}, kText, row_kernel<std::string, std::string_view, std::string_view>(with_standard_escape)}});
}

}  // namespace tenon::expression
