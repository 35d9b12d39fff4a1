#include "odbc_driver/sql_text.h"

#include <algorithm>

#include "core/parse.h"
#include "odbc_driver/odbc.h"

namespace tenon::odbc {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool starts_name(char c) { return is_letter(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80; }

// Each of these measures the token at the front of `text`. One that is never closed takes the rest.
size_t quoted_size(std::string_view text, bool backslashes) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (backslashes && text[at] == '\\') {
      ++at;
    } else if (text[at] == text[0] && (++at == text.size() || text[at] != text[0])) {
      return at;
    }
  }
  return text.size();
}

size_t block_comment_size(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair != "/*" && pair != "*/") continue;
    ++at;
    depth = pair == "/*" ? depth + 1 : depth - 1;
    if (depth == 0) return at + 1;
  }
  return text.size();
}

size_t dollar_size(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && (starts_name(text[end]) || (end > 1 && is_digit(text[end])))) ++end;
  if (end == text.size() || text[end] != '$') return 1;
  const std::string_view tag = text.substr(0, end + 1);
  const size_t closing = text.find(tag, tag.size());
  return closing == kNone ? text.size() : closing + tag.size();
}

size_t token_size(std::string_view text) {
  if (text[0] == '\'' || text[0] == '"') return quoted_size(text, false);
  if (text.starts_with("E'") || text.starts_with("e'")) return 1 + quoted_size(text.substr(1), true);
  if (text.starts_with("--")) return std::min(text.find_first_of("\r\n"), text.size());
  if (text.starts_with("/*")) return block_comment_size(text);
  if (text[0] == '$') return dollar_size(text);
  if (!starts_name(text[0])) return 1;
  return take_while(text, [](char c) { return starts_name(c) || is_digit(c) || c == '$'; }).size();
}

bool is_filler(std::string_view token) {
  return is_blank(token[0]) || token.starts_with("--") || (token.starts_with("/*") && token.ends_with("*/"));
}

// The blanks keep it apart from a word beside it, as in LIMIT?.
std::string marker_text(size_t number) { return fmt::format(" ${} ", number); }

}  // namespace

size_t SqlPart::origin_of(size_t offset_in_text, std::string_view original) const {
  size_t added = 0;
  for (size_t i = 0; i < markers.size() && markers[i] < offset_in_text; ++i) {
    added += std::min(marker_text(i + 1).size() - 1, offset_in_text - markers[i]);
  }
  const std::string_view before = original.substr(0, offset + offset_in_text - added);
  return std::count_if(before.begin(), before.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::vector<SqlPart> split_sql(std::string_view text, bool scan_escapes) {
  if (text.find('\0') != kNone) throw Error(SqlState::kCharacterNotInRepertoire, "the statement holds a zero byte");
  std::vector<SqlPart> parts;
  SqlPart part;
  bool has_statement = false;
  for (size_t at = 0; at < text.size();) {
    const std::string_view token = text.substr(at, token_size(text.substr(at)));
    if (token == "{" && scan_escapes) {
      throw not_implemented("ODBC escape syntax").hint("Write plain SQL: DATE '2024-02-29' for {{d '2024-02-29'}}.");
    }
    at += token.size();
    if (token == ";") {
      const size_t marker_count = part.first_marker + part.markers.size();
      if (has_statement) parts.push_back(std::move(part));
      part = {.first_marker = marker_count, .offset = at};
      has_statement = false;
      continue;
    }
    has_statement |= !is_filler(token);
    if (token == "?") {
      part.markers.push_back(part.text.size());
      part.text += marker_text(part.markers.size());
    } else {
      part.text += token;
    }
  }
  if (has_statement || parts.empty()) parts.push_back(std::move(part));
  return parts;
}

}  // namespace tenon::odbc
