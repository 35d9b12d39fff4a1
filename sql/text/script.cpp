#include "sql/text/script.h"

#include <cctype>

namespace tenon::sql {
namespace {

constexpr size_t kOpen = std::string_view::npos;

bool is_name_byte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

// Each takes the start of a token and returns its end, or kOpen.
size_t skip_quoted(std::string_view text, size_t at, bool backslash_escapes) {
  const char quote = text[at];
  for (++at; at < text.size(); ++at) {
    if (text[at] == quote && (at + 1 == text.size() || text[at + 1] != quote)) return at + 1;
    if (text[at] == quote || (backslash_escapes && text[at] == '\\')) ++at;
  }
  return kOpen;
}

size_t skip_comment(std::string_view text, size_t at) {
  if (text[at] == '-') return std::min(text.find_first_of("\r\n", at), text.size());
  for (int depth = 0; at < text.size();) {
    const std::string_view pair = text.substr(at, 2);
    const int change = pair == "/*" ? 1 : (pair == "*/" ? -1 : 0);
    at += change == 0 ? 1 : 2;
    depth += change;
    if (depth == 0) return at;
  }
  return kOpen;
}

size_t skip_token(std::string_view text, size_t at) {
  const char first = text[at];
  if (first == '\'' || first == '"') return skip_quoted(text, at, false);
  if ((first == 'e' || first == 'E') && text.substr(at + 1, 1) == "'") return skip_quoted(text, at + 1, true);
  if (first != '$' && !is_name_byte(first)) return at + 1;
  size_t end = at + 1;
  while (end < text.size() && (is_name_byte(text[end]) || (first != '$' && text[end] == '$'))) ++end;
  if (first != '$' || text.substr(end, 1) != "$" || std::isdigit(static_cast<unsigned char>(text[at + 1])) != 0)
    return end;
  const std::string_view tag = text.substr(at, end + 1 - at);
  const size_t closing = text.find(tag, end + 1);
  return closing == kOpen ? kOpen : closing + tag.size();
}

std::vector<StatementText> split_statements(std::string_view script, bool with_commands) {
  std::vector<StatementText> statements;
  size_t start = kOpen;
  for (size_t at = 0; at < script.size();) {
    const std::string_view pair = script.substr(at, 2);
    if (with_commands && start == kOpen && pair[0] == '\\') {
      const size_t line_end = script.find('\n', at);
      statements.push_back({at, script.substr(at, line_end - at), line_end != kOpen});
      at = line_end;
      continue;
    }
    if (pair[0] == ';') {
      if (start != kOpen) statements.push_back({start, script.substr(start, at + 1 - start), true});
      start = kOpen;
      ++at;
      continue;
    }
    const bool comment = pair == "--" || pair == "/*";
    const size_t end = comment ? skip_comment(script, at) : skip_token(script, at);
    const bool blank = (comment && end != kOpen && script.substr(at, 3) != "/*+") ||
                       std::isspace(static_cast<unsigned char>(pair[0])) != 0;
    if (start == kOpen && !blank) start = at;
    at = end;
  }
  if (start != kOpen) statements.push_back({start, script.substr(start), false});
  return statements;
}

}  // namespace

std::vector<StatementText> split_script(std::string_view script) { return split_statements(script, false); }

std::vector<StatementText> split_script_with_commands(std::string_view script) {
  return split_statements(script, true);
}

void for_each_rough_token(std::string_view text, const std::function<void(std::string_view)>& visit) {
  for (size_t at = 0; at < text.size();) {
    const bool comment = text.substr(at, 2) == "--" || text.substr(at, 2) == "/*";
    const size_t end = comment ? skip_comment(text, at) : skip_token(text, at);
    if (!comment && std::isspace(static_cast<unsigned char>(text[at])) == 0) visit(text.substr(at, end - at));
    at = end;
  }
}

std::vector<std::string_view> rough_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  for_each_rough_token(text, [&](std::string_view token) { tokens.push_back(token); });
  return tokens;
}

std::string with_variables(std::string_view text, const VariableText& text_of) {
  if (text.find(':') == kOpen) return std::string(text);
  std::string result;
  const char* copied = text.data();
  const std::vector<std::string_view> tokens = rough_tokens(text);
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    const char* colon = tokens[i].data();
    std::string_view name = tokens[i + 1];
    const bool is_cast = i > 0 && tokens[i - 1] == ":" && tokens[i - 1].data() + 1 == colon;
    if (tokens[i] != ":" || name.data() != colon + 1 || is_cast) continue;
    const char* end = name.data() + name.size();
    const char quote =
        name.size() > 2 && (name[0] == '\'' || name[0] == '"') && name.back() == name[0] ? name[0] : '\0';
    if (quote != '\0') name = name.substr(1, name.size() - 2);
    if (!is_name_byte(name[0])) continue;
    if (const std::optional<std::string> value = text_of(std::string(name), quote)) {
      result.append(copied, colon).append(*value);
      copied = end;
    }
  }
  return result.append(copied, text.data() + text.size());
}

}  // namespace tenon::sql
