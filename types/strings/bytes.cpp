#include "types/strings/bytes.h"

#include <charconv>

namespace tenon {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

bool take_byte(std::string_view& text, size_t digits, int base, uint8_t& byte) {
  if (text.size() < digits) return false;
  const auto [end, error] = std::from_chars(text.data(), text.data() + digits, byte, base);
  if (error != std::errc() || end != text.data() + digits) return false;
  text.remove_prefix(digits);
  return true;
}

}  // namespace

Parsed parse_uuid(std::string_view text, Int128& value) {
  constexpr int kBytes = 16;
  if (take_char(text, '{')) {
    if (!text.ends_with('}')) return Parsed::kBadSyntax;
    text.remove_suffix(1);
  }
  UInt128 bits = 0;
  for (int i = 0; i < kBytes; ++i) {
    if (i > 0 && i % 2 == 0) take_char(text, '-');
    uint8_t byte = 0;
    if (!take_byte(text, 2, 16, byte)) return Parsed::kBadSyntax;
    bits = bits << 8 | byte;
  }
  value = static_cast<Int128>(bits ^ (UInt128{1} << 127));
  return text.empty() ? Parsed::kOk : Parsed::kBadSyntax;
}

Parsed parse_bytea(std::string_view text, std::string& bytes) {
  bytes.clear();
  uint8_t byte = 0;
  if (text.starts_with("\\x")) {
    text.remove_prefix(2);
    for (take_while(text, is_blank); !text.empty(); take_while(text, is_blank)) {
      count_turn(bytes.size());
      if (!take_byte(text, 2, 16, byte)) return Parsed::kBadSyntax;
      bytes += static_cast<char>(byte);
    }
    return Parsed::kOk;
  }
  while (!text.empty()) {
    bytes += take_while(text, [](char c) { return c != '\\'; });
    if (!take_char(text, '\\')) break;
    count_work();
    byte = '\\';
    if (!take_char(text, '\\') && !take_byte(text, 3, 8, byte)) return Parsed::kBadSyntax;
    bytes += static_cast<char>(byte);
  }
  return Parsed::kOk;
}

void append_bytea(std::string& out, std::string_view bytes) {
  out += "\\x";
  for (const unsigned char byte : bytes) {
    count_work();
    out += kHexDigits[byte >> 4];
    out += kHexDigits[byte & 15];
  }
}

void append_uuid(std::string& out, Int128 value) {
  const UInt128 bits = static_cast<UInt128>(value) ^ (UInt128{1} << 127);
  for (int digit = 0; digit < 32; ++digit) {
    if (digit == 8 || digit == 12 || digit == 16 || digit == 20) out += '-';
    out += kHexDigits[static_cast<size_t>(bits >> (124 - 4 * digit)) & 15];
  }
}

}  // namespace tenon
