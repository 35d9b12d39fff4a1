#include "types/collations/collation.h"

#include <unicode/ucol.h>
#include <unicode/ustring.h>
#include <unicode/utrans.h>

#include <boost/nowide/utf/convert.hpp>
#include <map>

#include "core/shared_library.h"
#include "types/key.h"

#define ICU_COMMON(name) TENON_LOADED("libicuuc.so." U_ICU_VERSION_SHORT, name)
#define ICU(name) TENON_LOADED("libicui18n.so." U_ICU_VERSION_SHORT, name)

namespace tenon {
namespace {

// The library cannot be interrupted.
constexpr size_t kLongestCollatedText = size_t{1} << 20;

std::u16string to_utf16(std::string_view text) {
  if (text.size() > kLongestCollatedText)
    throw Error(SqlState::kProgramLimitExceeded, "a text under a collation is longer than 1 MB");
  count_work(50 * text.size());
  return boost::nowide::utf::convert_string<char16_t>(text.data(), text.data() + text.size());
}

std::string from_utf16(const std::u16string& units, int32_t count) {
  return boost::nowide::utf::convert_string<char>(units.data(), units.data() + count);
}

void require_success(UErrorCode status, std::string_view what) {
  if (status > U_ZERO_ERROR)
    throw Error(SqlState::kInvalidParameterValue, "ICU could not {}: {}", what, ICU_COMMON(u_errorName)(status));
}

// It is valid until the thread asks for another.
const UCollator* collator_of(const std::string& locale) {
  constexpr size_t kMostKept = 16;
  thread_local std::map<std::string, std::shared_ptr<UCollator>> kept;
  if (const auto found = kept.find(locale); found != kept.end()) return found->second.get();
  if (kept.size() == kMostKept) kept.clear();
  UErrorCode status = U_ZERO_ERROR;
  const std::shared_ptr<UCollator> collator(ICU(ucol_open)(locale.c_str(), &status), ICU(ucol_close));
  require_success(status, fmt::format("open the locale \"{}\"", locale));
  return (kept[locale] = collator).get();
}

// ICU's key ends in its only zero.
void collated_key(const Type& type, Stored text, std::string& out) {
  const Collation& collation = type.detail().collation;
  if (type.uncollated().id == TypeId::kChar) text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (!collation.locale.empty()) {
    const std::u16string units = to_utf16(text);
    const size_t start = out.size();
    for (auto size = static_cast<int32_t>(2 * text.size() + 16), room = 0; size > room; out.resize(start + size)) {
      out.resize(start + (room = size));
      size = ICU(ucol_getSortKey)(collator_of(collation.locale), units.data(), static_cast<int32_t>(units.size()),
                                  reinterpret_cast<uint8_t*>(&out[start]), room);
    }
  }
  if (collation.is_deterministic) append_key(out, TypeId::kText, text);
}

bool is_known_locale(const std::string& tag) {
  std::string name = tag;
  std::ranges::replace(name, '-', '_');
  for (int i = ICU_COMMON(uloc_countAvailable)(); i-- > 0;) {
    if (name == ICU_COMMON(uloc_getAvailable)(i)) return true;
  }
  return tag == "und";
}

// ICU takes microseconds for a character, and a language has few.
const std::string& without_accent(char32_t code) {
  thread_local std::map<char32_t, std::string> known;
  thread_local const std::shared_ptr<UTransliterator> kRules = [] {
    UErrorCode status = U_ZERO_ERROR;
    UTransliterator* rules = ICU(utrans_openU)(u"Null; [[:Greek:]ёЁ] NFD; [\\u0300-\\u0362] Remove; Latin-ASCII", -1,
                                               UTRANS_FORWARD, nullptr, 0, nullptr, &status);
    require_success(status, "load its rules for accents");
    return std::shared_ptr<UTransliterator>(rules, ICU(utrans_close));
  }();
  constexpr size_t kMostKnown = 2000;
  constexpr int32_t kRoom = 32;
  if (const auto found = known.find(code); found != known.end()) return found->second;
  if (known.size() == kMostKnown) known.clear();
  count_work(10'000);
  std::u16string units = boost::nowide::utf::convert_string<char16_t>(&code, &code + 1);
  auto count = static_cast<int32_t>(units.size());
  int32_t end = count;
  units.resize(kRoom);
  UErrorCode status = U_ZERO_ERROR;
  ICU(utrans_transUChars)(kRules.get(), units.data(), &count, kRoom, 0, &end, &status);
  require_success(status, "remove an accent");
  return known[code] = from_utf16(units, count);
}

}  // namespace

Collation collation_named(std::string_view name) {
  constexpr std::string_view kMark = "-x-icu";
  if (name == "C" || name == "POSIX" || name == "default" || name == "ucs_basic") return {"C"};
  const std::string locale(name.ends_with(kMark) ? name.substr(0, name.size() - kMark.size()) : "");
  if (!locale.empty() && is_known_locale(locale)) return {std::string(name), locale};
  throw Error(SqlState::kUndefinedObject, "collation \"{}\" does not exist", name)
      .hint("Name a locale of ICU, as in \"de-x-icu\", or use CREATE COLLATION.");
}

void check_locale(const std::string& locale) { collator_of(locale); }

Type collated(const Type& type, const Collation& collation) {
  const Type& text = type.uncollated();
  if (!text.is_string())
    throw Error(SqlState::kDatatypeMismatch, "collations are not supported by type {}", type.base_name());
  if (collation.locale.empty() && !collation.is_explicit) return text;
  const TypeOperations& own = text.operations();
  return {TypeId::kCollatedText,
          {{text}, {}, std::string(own.name), std::string(own.internal_name), own.oid, own.array_oid, collation}};
}

std::string in_letter_case(std::string_view text, LetterCase wanted, const Collation& collation) {
  constexpr size_t kMostGrowth = 3;
  const std::u16string given = to_utf16(text);
  std::u16string units(kMostGrowth * given.size() + 1, 0);
  const auto room = static_cast<int32_t>(units.size());
  const auto size = static_cast<int32_t>(given.size());
  const char* locale = collation.locale.c_str();
  UErrorCode status = U_ZERO_ERROR;
  const auto change = wanted == LetterCase::kLower ? ICU_COMMON(u_strToLower) : ICU_COMMON(u_strToUpper);
  const int32_t count = wanted == LetterCase::kTitle
                            ? ICU_COMMON(u_strToTitle)(units.data(), room, given.data(), size, nullptr, locale, &status)
                            : change(units.data(), room, given.data(), size, locale, &status);
  require_success(status, "change the case of a text");
  return from_utf16(units, count);
}

std::string without_accents(std::string_view text) {
  const auto is_ascii = [](char c) { return c >= 0; };
  std::string out;
  for (out += take_while(text, is_ascii); !text.empty(); out += take_while(text, is_ascii)) {
    const char* next = text.data();
    out += without_accent(boost::nowide::utf::utf_traits<char>::decode_valid(next));
    text.remove_prefix(next - text.data());
    check_value_size(out.size());
  }
  return out;
}

extern constexpr TypeOperations kCollatedTextType{
    "collated text",
    "",
    "",
    Storage::kText,
    0,
    0,
    -1,
    'P',
    [](const Type& type, std::string_view text, const CastOptions& options, std::string& out) {
      type.uncollated().operations().parse(type.uncollated(), text, options, out);
    },
    [](const Type&, Stored value, const TimeZone&, std::string& out) { out += value; },
    [](const Type&, Stored value, std::string& out) { out += value; },
    [](const Type& type, BinaryInput& input, std::string& out) {
      type.uncollated().operations().from_binary(type.uncollated(), input, out);
    },
    collated_key};

}  // namespace tenon
