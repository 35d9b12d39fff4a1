// Unicode's normal forms.
#include <utf8proc.h>

#include "core/error.h"
#include "core/names.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

int options_of(std::string_view form) {
  if (equal_ignoring_case(form, "NFC")) return UTF8PROC_COMPOSE;
  if (equal_ignoring_case(form, "NFD")) return UTF8PROC_DECOMPOSE;
  if (equal_ignoring_case(form, "NFKC")) return UTF8PROC_COMPOSE | UTF8PROC_COMPAT;
  if (equal_ignoring_case(form, "NFKD")) return UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT;
  throw Error(SqlState::kInvalidParameterValue, "invalid normalization form: {}", form);
}

// Whether a character neither joins the one before it nor changes places with it.
bool stands_alone(int32_t code_point) {
  const utf8proc_property_t& property = *utf8proc_get_property(code_point);
  const bool is_jamo = (code_point >= 0x1100 && code_point <= 0x11ff) ||
                       (code_point >= 0x3130 && code_point <= 0x318f) || (code_point >= 0xff9e && code_point <= 0xffdc);
  return !is_jamo && (property.category < UTF8PROC_CATEGORY_MN || property.category > UTF8PROC_CATEGORY_ME);
}

// A long text is normalized in pieces, because the library cannot be interrupted, and sorts marks in quadratic time.
std::string_view take_piece(std::string_view& text) {
  constexpr size_t kPiece = 4096;
  size_t size = std::min(kPiece, text.size());
  while (size < text.size() && (is_continuation(text[size]) || !stands_alone(code_point_of(text.substr(size))))) {
    if (++size > 2 * kPiece)
      throw Error(SqlState::kProgramLimitExceeded, "a text has over 4 kB of combining marks in a row");
  }
  count_work(size);
  return std::exchange(text, text.substr(size)).substr(0, size);
}

std::string normalize(const Arguments& args) {
  const auto options = static_cast<utf8proc_option_t>(options_of(args.text(1, "NFC")) | UTF8PROC_STABLE);
  if (std::ranges::all_of(args.text(0), [](unsigned char byte) { return byte < 0x80; }))
    return std::string(args.text(0));
  std::string result;
  for (std::string_view text = args.text(0); !text.empty();) {
    const std::string_view piece = take_piece(text);
    utf8proc_uint8_t* bytes = nullptr;
    const utf8proc_ssize_t size =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(piece.data()), std::ssize(piece), &bytes, options);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
    if (size < 0) throw std::bad_alloc();  // the text is valid, so nothing else can fail
    check_text_size(result.size() + size);
    result.append(reinterpret_cast<const char*>(bytes), size);
  }
  return result;
}

bool is_normalized(const Arguments& args) { return normalize(args) == args.text(0); }

}  // namespace

void add_unicode(Registry& registry) {
  using enum TypeId;
  registry.add("normalize", "`normalize(text [, form])`: in Unicode's form `NFC`, or `NFD`, `NFKC` or `NFKD`",
               with_optional(1, overload({kText, kText}, kText, normalize)));
  registry.add("is_normalized", "`text IS [form] NORMALIZED`",
               with_optional(1, overload({kText, kText}, kBoolean, is_normalized)));
}

}  // namespace tenon::expression
