#include "formats/json/walker.h"

#include <cctype>

namespace tenon::connectors::json {

const char* Walker::skip_long_gap(const char* at) {
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  while (at < end_) {
    if (*at == ' ' || *at == '\t' || (is_break(*at) && !stays_in_line_)) {
      ++at;
    } else if (*at == '#' || (*at == '/' && at[1] == '/')) {
      while (!is_break(*at)) ++at;
    } else if (*at == '/' && at[1] == '*') {
      const char* close = at + 2;
      while (close < end_ && (*close != '*' || close[1] != '/') && !(stays_in_line_ && is_break(*close))) ++close;
      if (close >= end_) return stays_in_line_ ? at : end_ + 1;
      if (*close != '*') return at;
      at = close + 2;
    } else {
      break;
    }
  }
  return at;
}

inline const char* Walker::skip_inner_gap(const char* at) {
  if (!kStartsGap[static_cast<uint8_t>(*at)]) return at;
  has_loose_nesting = true;
  return *at == ' ' && !kStartsGap[static_cast<uint8_t>(at[1])] ? at + 1 : skip_long_gap(at);
}

const char* Walker::skip_escape(const char* at) {
  if (*at != '\\') return fail(at, "a string is not closed, or holds a control character");
  if (std::string_view("\"\\/bfnrt").find(at[1]) != std::string_view::npos) return at + 2;
  const auto is_hex = [](char c) { return std::isxdigit(static_cast<uint8_t>(c)) != 0; };
  return at[1] == 'u' && std::all_of(at + 2, at + 6, is_hex) ? at + 6
                                                             : fail(at, "a string has an escape that is invalid");
}

const char* Walker::skip_not_finite(const char* at) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (std::string_view(at, word.size()) != word) continue;
    has_loose_nesting = true;
    return at + word.size();
  }
  return fail(at, "a value is missing or misspelt");
}

const char* Walker::skip_nested(const char* at, int depth) {
  if (depth > kMostDepth + 1) return fail(at, "it is nested more than 100 deep");
  const bool is_object = *at == '{';
  const char close = is_object ? '}' : ']';
  at = skip_inner_gap(at + 1);
  while (*at != close) {
    if (is_object) {
      if (*at != '"') return fail(at, "a key must be in double quotes");
      if ((at = skip_string(at)) == nullptr) return nullptr;
      if (*(at = skip_inner_gap(at)) != ':') return fail(at, "a colon must follow a key");
      at = skip_inner_gap(at + 1);
    }
    ValueClass ignored{};
    if ((at = skip_value(at, depth, ignored)) == nullptr) return nullptr;
    if (*(at = skip_inner_gap(at)) == close) break;
    if (*at != ',') return fail(at, "a comma or a closing bracket is missing");
    has_loose_nesting |= *(at = skip_inner_gap(at + 1)) == close;
  }
  return at + 1;
}

void append_compacted(std::string& out, std::string_view value) {
  const char* end = value.data() + value.size();
  Walker walker(end, false);
  const size_t start = out.size();
  out.resize(start + 2 * value.size());
  char* to = out.data() + start;
  for (const char* at = value.data(); (at = walker.skip_gap(at)) < end;) {
    const char* next = at + 1;
    const bool is_not_finite = *at == 'N' || *at == 'I' || (*at == '-' && *next == 'I');
    if (*at == '"') next = walker.skip_string(at);
    while (is_not_finite && next < end && is_letter(*next)) ++next;
    if ((*at == '}' || *at == ']') && to[-1] == ',') --to;
    if (is_not_finite) *to++ = '"';
    to = std::copy(at, next, to);
    if (is_not_finite) *to++ = '"';
    at = next;
  }
  out.resize(to - out.data());
}

}  // namespace tenon::connectors::json
