// Texts that compare as a language has it. ICU is loaded when the first collation is used.
#pragma once

#include "types/operations.h"

namespace tenon {

// One of PostgreSQL's own names: "C", "POSIX", "default", or a locale of ICU with -x-icu after it. Throws 42704.
[[nodiscard]] Collation collation_named(std::string_view name);
// Throws 22023 if ICU cannot open it.
void check_locale(const std::string& locale);
// A column in the order of bytes keeps its plain type. Throws 42804 unless `type` is a kind of text.
[[nodiscard]] Type collated(const Type& type, const Collation& collation);

enum class LetterCase : uint8_t { kLower, kUpper, kTitle };
[[nodiscard]] std::string in_letter_case(std::string_view text, LetterCase wanted, const Collation& collation);
[[nodiscard]] std::string without_accents(std::string_view text);

}  // namespace tenon
