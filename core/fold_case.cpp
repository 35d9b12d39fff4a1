// Apart from names.cpp because the Windows driver has no utf8proc.
#include <utf8proc.h>

#include <array>

#include "core/names.h"
#include "core/parse.h"

namespace tenon {

std::string fold_case(std::string_view text) {
  std::string folded = ascii_lower(take_while(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; }));
  while (!text.empty()) {
    count_work();
    int32_t code_point = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code_point);
    if (size < 0) return folded + ascii_lower(text);
    text.remove_prefix(size);
    std::array<int32_t, 4> parts{};  // a character folds to three at most
    const auto count = utf8proc_decompose_char(code_point, parts.data(), parts.size(), UTF8PROC_CASEFOLD, nullptr);
    for (int i = 0; i < count; ++i) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      folded.append(reinterpret_cast<const char*>(bytes.data()), utf8proc_encode_char(parts[i], bytes.data()));
    }
  }
  return folded;
}

}  // namespace tenon
