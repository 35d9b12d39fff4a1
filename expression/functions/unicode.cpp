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

std::string normalize(const Arguments& args) {
  const std::string_view text = args.text(0);
  const auto options = static_cast<utf8proc_option_t>(options_of(args.text(1, "NFC")) | UTF8PROC_STABLE);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes, options);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) throw std::bad_alloc();  // the text is valid, so nothing else can fail
  check_text_size(size);
  return {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)};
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
