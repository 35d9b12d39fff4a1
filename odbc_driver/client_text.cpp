#include "odbc_driver/client_text.h"

#include <utf8proc.h>

#include <array>
#include <cstring>

namespace tenon::odbc {
namespace {

constexpr int32_t kHighSurrogates = 0xd800;
constexpr int32_t kLowSurrogates = 0xdc00;
constexpr int32_t kSurrogateMask = 0xfc00;
constexpr int32_t kFirstPaired = 0x10000;
constexpr int32_t kReplacement = 0xfffd;

// Applications do not always align their buffers.
int32_t unit_at(const char* bytes) {
  char16_t unit = 0;
  std::memcpy(&unit, bytes, sizeof(unit));
  return unit;
}

}  // namespace

void to_utf16(std::string_view text, std::string& out) {
  out.resize(text.size() * sizeof(char16_t));
  char* next = out.data();
  const auto add = [&](int32_t code) {
    const auto unit = static_cast<char16_t>(code);
    std::memcpy(next, &unit, sizeof(unit));
    next += sizeof(unit);
  };
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  for (size_t at = 0; at < text.size();) {
    if (bytes[at] < 0x80) {
      add(bytes[at++]);
      continue;
    }
    int32_t code = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(bytes + at, static_cast<utf8proc_ssize_t>(text.size() - at), &code);
    at += size > 0 ? size : 1;
    if (code < kFirstPaired) {
      add(size > 0 ? code : kReplacement);
    } else {
      add(kHighSurrogates + ((code - kFirstPaired) >> 10));
      add(kLowSurrogates + (code & 0x3ff));
    }
  }
  out.resize(next - out.data());
}

std::string from_utf16(std::string_view bytes) {
  if (bytes.size() % sizeof(char16_t) != 0) throw Error(kBadLength, "wide text has an odd number of bytes");
  std::string text;
  text.reserve(bytes.size() / sizeof(char16_t));
  for (size_t at = 0; at < bytes.size(); at += sizeof(char16_t)) {
    int32_t code = unit_at(bytes.data() + at);
    if (code < 0x80) {
      text += static_cast<char>(code);
      continue;
    }
    const int32_t following = at + sizeof(char16_t) < bytes.size() ? unit_at(bytes.data() + at + sizeof(char16_t)) : 0;
    if ((code & kSurrogateMask) == kHighSurrogates && (following & kSurrogateMask) == kLowSurrogates) {
      code = kFirstPaired + ((code - kHighSurrogates) << 10) + (following - kLowSurrogates);
      at += sizeof(char16_t);
    }
    if (!utf8proc_codepoint_valid(code)) throw Error(kBadCastText, "wide text holds half of a UTF-16 surrogate pair");
    std::array<utf8proc_uint8_t, 4> encoded{};
    text.append(reinterpret_cast<const char*>(encoded.data()), utf8proc_encode_char(code, encoded.data()));
  }
  return text;
}

std::string_view terminated(const void* text, size_t unit) {
  const char* bytes = static_cast<const char*>(text);
  if (unit != sizeof(char16_t)) return bytes;
  size_t size = 0;
  while (unit_at(bytes + size) != 0) size += sizeof(char16_t);
  return {bytes, size};
}

bool TextBuffer::put(std::string_view bytes) const {
  if (data == nullptr || capacity < static_cast<SQLLEN>(unit)) return bytes.empty() && unit == 0;
  const size_t size = std::min(bytes.size(), room());
  char* end = std::copy_n(bytes.data(), size, static_cast<char*>(data));
  if (unit > 0) end[0] = end[unit - 1] = '\0';
  return size == bytes.size();
}

size_t write_text(std::string_view text, const TextBuffer& buffer, Diagnostics& diagnostics) {
  if (buffer.data != nullptr && buffer.capacity < 0) throw Error(kBadLength, "a buffer's length is negative");
  std::string wide;
  if (buffer.unit == sizeof(char16_t)) {
    to_utf16(text, wide);
    text = wide;
  }
  if (!buffer.put(text) && buffer.data != nullptr) diagnostics.add({kTruncated, "the text is cut to fit its buffer"});
  return text.size();
}

size_t write_field(const Field& field, const TextBuffer& buffer, Diagnostics& diagnostics) {
  return std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, std::string>) {
          return write_text(value, buffer, diagnostics);
        } else {
          if (buffer.data != nullptr) std::memcpy(buffer.data, &value, sizeof(T));
          return sizeof(T);
        }
      },
      field);
}

}  // namespace tenon::odbc
