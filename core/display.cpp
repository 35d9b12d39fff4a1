#include "core/display.h"

#include <fmt/core.h>
#include <utf8proc.h>

namespace tenon {

size_t display_width(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  size_t width = 0;
  for (size_t at = 0; at < text.size();) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t size =
        bytes[at] < 0x80 ? -1 : utf8proc_iterate(bytes + at, static_cast<ssize_t>(text.size() - at), &character);
    width += size < 0 ? 1 : utf8proc_charwidth(character);
    at += size < 0 ? 1 : size;
  }
  return width;
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    if ((code >= 0x20 && code != 0x7f) || byte == '\n') {
      shown += byte;
    } else {
      shown += byte == '\t' ? "\\t" : byte == '\r' ? "\\r" : fmt::format("\\x{:02X}", code);
    }
  }
  return shown;
}

}  // namespace tenon
