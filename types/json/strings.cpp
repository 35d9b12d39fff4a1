#include "types/json/strings.h"

#include <utf8proc.h>

#include <charconv>

namespace tenon {
namespace {

constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t/";
constexpr std::string_view kEscapeLetters = "\"\\bfnrt/";

std::string_view take_unescaped(std::string_view& text) {
  return take_while(text, [](char c) { return static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\'; });
}

std::optional<char32_t> take_unicode_escape(std::string_view& text) {
  if (!text.starts_with("\\u")) return std::nullopt;
  text.remove_prefix(2);
  const std::optional<char32_t> code = take_hex(text, 4, 4);
  if (!code) refuse_json(R"("\u" must be followed by four hexadecimal digits.)");
  return code;
}

char take_letter_escape(std::string_view& text) {
  const size_t found = text.size() < 2 ? std::string_view::npos : kEscapeLetters.find(text[1]);
  if (found == std::string_view::npos) refuse_json("A string has an escape sequence that is invalid.");
  text.remove_prefix(2);
  return kEscaped[found];
}

}  // namespace

void refuse_json(std::string_view why) {
  throw Error(SqlState::kInvalidTextRepresentation, "invalid input syntax for type json").detail("{}", why);
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  for (out += take_unescaped(text); !text.empty(); out += take_unescaped(text)) {
    out += '\\';
    if (const size_t found = kEscaped.find(text[0]); found != std::string_view::npos) {
      out += kEscapeLetters[found];
    } else {
      out += fmt::format("u{:04x}", static_cast<int>(text[0]));
    }
    text.remove_prefix(1);
  }
  out += '"';
}

void check_json_string(std::string_view token) {
  token.remove_prefix(1);
  for (take_unescaped(token); token.starts_with('\\'); take_unescaped(token)) {
    if (!take_unicode_escape(token)) take_letter_escape(token);
  }
  if (token.empty()) refuse_json("The input ends within a string.");
  if (token[0] != '"') refuse_json(fmt::format("Character with value 0x{:02x} must be escaped.", int{token[0]}));
  if (token.size() > 1) refuse_json("Text follows a string.");
}

std::string_view unquoted_json(std::string_view token, std::string& scratch) {
  std::string_view rest = token.substr(1, token.size() - 2);
  if (rest.find('\\') == std::string_view::npos) return rest;
  for (scratch = take_unescaped(rest); !rest.empty(); scratch += take_unescaped(rest)) {
    if (const std::optional<char32_t> code = take_unicode_escape(rest)) {
      append_escaped_character(scratch, *code, is_high_surrogate(*code) ? take_unicode_escape(rest) : std::nullopt);
    } else {
      scratch += take_letter_escape(rest);
    }
  }
  return scratch;
}

std::optional<char32_t> take_hex(std::string_view& text, size_t least, size_t most) {
  uint32_t code = 0;
  const size_t count =
      std::from_chars(text.data(), text.data() + std::min(most, text.size()), code, 16).ptr - text.data();
  if (count < least) return std::nullopt;
  text.remove_prefix(count);
  return code;
}

void append_escaped_character(std::string& out, char32_t first, std::optional<char32_t> second) {
  if (first == 0) {
    throw Error(SqlState::kUntranslatableCharacter, "unsupported Unicode escape sequence")
        .detail("\\u0000 cannot be converted to text.");
  }
  const bool is_pair = is_high_surrogate(first) && second && *second >> 10 == 0xDC00 >> 10;
  const auto code = static_cast<int32_t>(is_pair ? 0x10000 + ((first & 0x3FF) << 10) + (*second & 0x3FF) : first);
  if (!utf8proc_codepoint_valid(code)) refuse_json("A Unicode escape is no character, or only half of one.");
  std::array<uint8_t, 4> bytes{};
  out.append(reinterpret_cast<const char*>(bytes.data()), utf8proc_encode_char(code, bytes.data()));
}

}  // namespace tenon
