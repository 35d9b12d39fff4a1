#include "expression/functions/characters.h"

#include <utf8proc.h>

#include <array>

#include "core/error.h"
#include "core/memory_pool.h"
#include "core/parse.h"

namespace tenon::expression {
namespace {

constexpr int32_t kSharpS = 0xdf;

// utf8proc gives ß the capital ẞ, which Unicode's own mapping does not.
int32_t upper_of(int32_t code_point) { return code_point == kSharpS ? code_point : utf8proc_toupper(code_point); }

template <typename Map>
std::string map_code_points(std::string_view text, Map map) {
  std::string result;
  while (!text.empty()) append_code_point(result, map(code_point_of(take_character(text))));
  return result;
}

// `first` is the A of the case that changes.
std::string change_case(std::string_view text, char first, int32_t (*map)(int32_t)) {
  std::string result(text);
  unsigned bits = 0;
  for (char& byte : result) {
    bits |= static_cast<unsigned char>(byte);
    byte = static_cast<char>(static_cast<unsigned char>(byte - first) < 26 ? byte ^ 0x20 : byte);
  }
  if (bits >= 0x80) return map_code_points(text, map);
  return result;
}

}  // namespace

int32_t code_point_of(std::string_view text) {
  int32_t code_point = 0;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  return utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code_point) > 0 ? code_point : 0;
}

void append_code_point(std::string& out, int32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(reinterpret_cast<const char*>(bytes.data()), utf8proc_encode_char(code_point, bytes.data()));
}

std::string to_lower(std::string_view text) { return change_case(text, 'A', utf8proc_tolower); }

std::string to_upper(std::string_view text) { return change_case(text, 'a', upper_of); }

std::string capitalize_words(std::string_view text) {
  bool in_word = false;
  return map_code_points(text, [&](int32_t code_point) {
    const int32_t mapped = in_word ? utf8proc_tolower(code_point) : upper_of(code_point);
    const utf8proc_category_t category = utf8proc_category(code_point);
    in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;  // letters, marks and digits
    return mapped;
  });
}

void check_text_size(uint64_t bytes) {
  if (bytes >= Text::kMaxSize) throw Error(SqlState::kProgramLimitExceeded, "the result would be longer than 1 GB");
}

}  // namespace tenon::expression
