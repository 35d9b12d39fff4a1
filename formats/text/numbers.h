// How people write numbers, and that there is none. Inference and conversion both go by these rules.
#pragma once

#include <optional>
#include <string>

#include "formats/text/cell.h"

namespace tenon::connectors::text {

// A number taken out of what is written around it: -$1,036.47, (12.50), 12,5 % or 7-.
struct DressedNumber {
  std::string_view body;  // its digits and marks, and any exponent
  std::string_view currency;
  bool is_negative = false;
  bool has_plus = false;
  bool has_accountants_minus = false;  // brackets, or a minus behind
  bool is_percent = false;
};
[[nodiscard]] std::optional<DressedNumber> undress(std::string_view text);

// A Japanese or Chinese keyboard types digits and marks at full width. The result may lie in `scratch`.
[[nodiscard]] std::string_view with_narrow_digits(std::string_view text, std::string& scratch);

struct Marks {
  char decimal = '.';
  bool groups = false;  // thousands may be set apart: by the other mark, a space or an apostrophe

  bool operator==(const Marks&) const = default;
};
// As SQL spells it, perhaps in `scratch`. Nothing if its marks do not fit.
[[nodiscard]] std::optional<std::string_view> plain_number(const DressedNumber& number, Marks marks,
                                                           std::string& scratch);

// How the numbers of an inferred column are written. One that is dressed otherwise calls its type into question.
struct NumberStyle {
  Marks marks;
  std::string currency;
  bool has_plus = false;
  bool has_accountants_minus = false;
  bool is_percent = false;

  bool operator==(const NumberStyle&) const = default;
  [[nodiscard]] bool allows(const DressedNumber& number) const;
};

// Without blanks and no-break spaces around it.
[[nodiscard]] std::string_view without_padding(std::string_view text);
// NA and its like, or what people put where there is no number: a dash, dots or a colon.
[[nodiscard]] bool stands_for_nothing(std::string_view trimmed);
// With `inferred`, only true and false.
[[nodiscard]] std::optional<bool> read_boolean(std::string_view text, bool inferred);
// These take a plain number. With `inferred` they refuse one that they would change, such as 007.
[[nodiscard]] std::optional<int64_t> read_integer(std::string_view text, bool inferred);
[[nodiscard]] std::optional<double> read_double(std::string_view text, bool inferred);
// In any dress, with that decimal mark.
[[nodiscard]] std::optional<double> amount_in(const Cell& cell, char decimal_mark);

}  // namespace tenon::connectors::text
