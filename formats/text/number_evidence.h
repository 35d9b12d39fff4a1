#pragma once

#include "formats/text/column_format.h"

namespace tenon::connectors::text {

// What the columns of a file show together, or what the user has said.
struct NumberConventions {
  std::optional<char> decimal_mark;  // given, or shown by some column and contradicted by none
  bool mark_is_given = false;
  bool has_thousands_points = false;  // as in 1.234,5
  std::optional<char> delimiter;
  std::optional<DateOrder> date_order;
};

// Of a column's numbers. Each way to read their marks is a candidate, and each number strikes out some.
class NumberEvidence {
 public:
  enum class Verdict : uint8_t { kNone, kNumber, kNotFinite, kCode, kTooLong };

  // In a declared column, a bad value is outvoted.
  NumberEvidence(std::optional<char> decimal_mark, bool may_group, bool is_declared);

  Verdict add(const Cell& cell, uint64_t offset);
  // The one that every number needs.
  [[nodiscard]] std::optional<char> shown_mark() const;
  [[nodiscard]] bool shows_thousands_points() const;
  [[nodiscard]] bool may_be_versions() const { return has_padded_decimals_ && fewest_decimals_ != most_decimals_; }
  // Sets the style. Returns the type, or nothing if they are better left as text.
  [[nodiscard]] std::optional<TypeId> settle(const NumberConventions& conventions, ColumnFormat& format) const;
  // The number that decided most.
  [[nodiscard]] const Witness& reason() const { return odd_one_ ? odd_one_ : first_marked_; }
  [[nodiscard]] bool would_sort_as_text() const {
    return !has_minus_ && style_.currency.empty() && fewest_whole_digits_ >= most_whole_digits_;
  }
  // SQL reads each as it is.
  [[nodiscard]] bool are_all_plain() const;
  [[nodiscard]] bool have_only_plus() const;

 private:
  using Candidates = unsigned;

  [[nodiscard]] bool allows(Candidates any) const { return (left_ & any) != 0; }
  Verdict strike_out(const DressedNumber& number, bool is_own);
  void vote(Candidates fits);
  void note_dress(const DressedNumber& number, const Cell& cell, uint64_t offset);
  void note_digits(const DressedNumber& number, const Cell& cell, uint64_t offset);
  [[nodiscard]] char choose_mark(const NumberConventions& conventions, bool& is_in_doubt) const;
  [[nodiscard]] bool are_lists_or_codes(bool has_fraction) const;

  Candidates left_;
  Candidates allowed_;
  std::optional<std::array<size_t, 4>> votes_;
  NumberStyle style_;
  Witness odd_one_;  // the first that did not agree with those before it
  Witness first_marked_;
  bool are_mixed_ = false;
  bool has_minus_ = false;
  bool has_undressed_ = false;  // one with no accountant's minus
  bool has_other_than_percent_ = false;
  bool has_point_ = false;
  bool has_comma_ = false;
  bool has_other_fraction_ = false;  // in a number cell, or by an exponent with a sign
  bool has_bare_exponent_ = false;
  bool has_whole_ = false;       // nothing but digits
  bool has_long_whole_ = false;  // four or more, which a mark of thousands would have parted
  bool has_inexact_whole_ = false;
  bool has_zero_behind_mark_ = false;
  bool has_padded_decimals_ = false;
  bool has_wide_digits_ = false;
  bool has_padded_string_ = false;  // 1.10 as a workbook's text
  size_t fewest_whole_digits_ = SIZE_MAX;
  size_t most_whole_digits_ = 0;
  size_t fewest_decimals_ = SIZE_MAX;
  size_t most_decimals_ = 0;
  size_t fewest_marks_ = SIZE_MAX;
  size_t most_marks_ = 0;
  size_t fewest_leading_digits_ = SIZE_MAX;
  std::string scratch_;
};

}  // namespace tenon::connectors::text
