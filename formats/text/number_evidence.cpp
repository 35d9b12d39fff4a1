#include "formats/text/number_evidence.h"

#include <cmath>

namespace tenon::connectors::text {
namespace {

constexpr unsigned kPoint = 1;         // 1234.5
constexpr unsigned kComma = 2;         // 1234,5
constexpr unsigned kGroupedPoint = 4;  // 1,234.5
constexpr unsigned kGroupedComma = 8;  // 1.234,5
constexpr std::pair<unsigned, Marks> kCandidateMarks[] = {
    {kPoint, {'.', false}}, {kComma, {',', false}}, {kGroupedPoint, {'.', true}}, {kGroupedComma, {',', true}}};

}  // namespace

NumberEvidence::NumberEvidence(std::optional<char> decimal_mark, bool may_group, bool is_declared)
    : left_((decimal_mark != ',' ? kPoint | kGroupedPoint : 0) | (decimal_mark != '.' ? kComma | kGroupedComma : 0)) {
  if (!may_group) left_ &= kPoint | kComma;
  allowed_ = left_;
  if (is_declared) votes_.emplace();
}

void NumberEvidence::vote(Candidates fits) {
  for (size_t i = 0; i < votes_->size(); ++i) (*votes_)[i] += (fits & allowed_) >> i & 1;
  left_ = 0;
  for (size_t i = 0; i < votes_->size(); ++i)
    left_ |= (*votes_)[i] == std::ranges::max(*votes_) ? allowed_ & 1U << i : 0;
}

NumberEvidence::Verdict NumberEvidence::strike_out(const DressedNumber& number, bool is_own) {
  constexpr size_t kExactDigits = 15;
  if (std::ranges::all_of(number.body, is_digit)) {
    if (number.body.size() > 1 && number.body[0] == '0') return Verdict::kCode;
    if (number.body.size() <= kExactDigits) return Verdict::kNumber;
    const std::string_view plain = *plain_number(number, {}, scratch_);
    has_inexact_whole_ |= !read_double(plain, true);
    return read_integer(plain, true) ? Verdict::kNumber : Verdict::kTooLong;
  }
  Candidates fits = 0;
  Verdict verdict = Verdict::kNone;
  for (const auto& [candidate, marks] : kCandidateMarks) {
    const std::optional<std::string_view> plain = plain_number(number, marks, scratch_);
    const std::optional<double> value = plain ? read_double(*plain, false) : std::nullopt;
    if (!value) continue;
    if (!std::isfinite(*value)) return Verdict::kNotFinite;
    if (read_double(*plain, true)) {
      fits |= candidate;
    } else {
      verdict = number.body[0] == '0' ? Verdict::kCode : Verdict::kTooLong;
    }
  }
  if (fits == 0) return verdict;
  if (!is_own) votes_ ? vote(fits) : void(left_ &= fits);
  return Verdict::kNumber;
}

void NumberEvidence::note_dress(const DressedNumber& number, const Cell& cell, uint64_t offset) {
  has_minus_ |= number.is_negative;
  has_undressed_ |= !number.has_accountants_minus;
  style_.has_plus |= number.has_plus;
  style_.has_accountants_minus |= number.has_accountants_minus;
  style_.is_percent |= number.is_percent;
  has_other_than_percent_ |= !number.is_percent && number.body != "0" && cell.kind != CellKind::kNumber;
  if (style_.currency.empty()) style_.currency = number.currency;
  are_mixed_ |= (!number.currency.empty() && number.currency != style_.currency) ||
                (style_.is_percent && has_other_than_percent_) || left_ == 0;
  if (are_mixed_) keep_first(odd_one_, cell, offset);
}

void NumberEvidence::note_digits(const DressedNumber& number, const Cell& cell, uint64_t offset) {
  const std::string_view body = number.body;
  std::string_view rest = body;
  const size_t leading = take_while(rest, is_digit).size();
  fewest_leading_digits_ = std::min(fewest_leading_digits_, leading);
  fewest_whole_digits_ = std::min(fewest_whole_digits_, leading);
  most_whole_digits_ = std::max(most_whole_digits_, leading);
  size_t marks = 0;
  size_t decimals = 0;
  while (!take_while(rest, [](char c) { return !is_digit(c) && c != 'e' && c != 'E'; }).empty()) {
    ++marks;
    decimals = take_while(rest, is_digit).size();
  }
  const bool is_own = cell.kind == CellKind::kNumber;
  const bool is_whole = leading == body.size();
  fewest_decimals_ = std::min(fewest_decimals_, decimals);
  most_decimals_ = std::max(most_decimals_, decimals);
  fewest_marks_ = std::min(fewest_marks_, marks);
  most_marks_ = std::max(most_marks_, marks);
  has_whole_ |= is_whole && body != "0";
  has_long_whole_ |= is_whole && leading > 3;
  if (is_whole) return;
  keep_first(first_marked_, cell, offset);
  if (marks > 1 || !rest.empty()) fewest_whole_digits_ = 0;
  const bool is_bare_exponent = !is_own && marks == 0 && rest.size() > 1 && is_digit(rest[1]);
  has_bare_exponent_ |= is_bare_exponent;
  has_other_fraction_ |= is_own || (!rest.empty() && !is_bare_exponent);
  if (is_own) return;
  has_point_ |= body.find('.') != std::string_view::npos;
  has_comma_ |= body.find(',') != std::string_view::npos;
  has_zero_behind_mark_ |= body.ends_with('0');
  has_padded_decimals_ |= decimals > 1 && body.ends_with('0');
  if (cell.kind != CellKind::kString || !body.ends_with('0') || body.find('.') == std::string_view::npos ||
      body.size() != cell.text.size() || marks > 1) {
    return;
  }
  has_padded_string_ = true;
  keep_first(odd_one_, cell, offset);
}

NumberEvidence::Verdict NumberEvidence::add(const Cell& cell, uint64_t offset) {
  std::string narrow;
  const std::optional<DressedNumber> number = undress(with_narrow_digits(cell.text, narrow));
  has_wide_digits_ |= !narrow.empty();
  const Verdict verdict = number ? strike_out(*number, cell.kind == CellKind::kNumber) : Verdict::kNone;
  has_other_fraction_ |= verdict == Verdict::kNotFinite;
  if (verdict != Verdict::kNumber && verdict != Verdict::kTooLong) return verdict;
  if (verdict == Verdict::kTooLong) keep_first(odd_one_, cell, offset);
  are_mixed_ |= verdict == Verdict::kTooLong;
  note_dress(*number, cell, offset);
  note_digits(*number, cell, offset);
  return verdict;
}

std::optional<char> NumberEvidence::shown_mark() const {
  const bool may_be_point = allows(kPoint | kGroupedPoint);
  if (may_be_point == allows(kComma | kGroupedComma)) return std::nullopt;
  return may_be_point ? '.' : ',';
}

bool NumberEvidence::shows_thousands_points() const { return left_ == kGroupedComma && has_point_; }

bool NumberEvidence::are_all_plain() const {
  const bool may_be_thousands = allows(kGroupedComma) && has_whole_ && has_zero_behind_mark_;
  return allows(kPoint) && !may_be_thousands && !has_wide_digits_ && style_.currency.empty() && !style_.is_percent &&
         !style_.has_accountants_minus;
}

bool NumberEvidence::have_only_plus() const {
  return style_.has_plus && !has_minus_ && !has_point_ && !has_comma_ && !style_.is_percent && style_.currency.empty();
}

// Where the numbers leave it open, each has three digits after its one mark.
char NumberEvidence::choose_mark(const NumberConventions& conventions, bool& is_in_doubt) const {
  if (const std::optional<char> shown = shown_mark()) return *shown;
  if (!has_point_ && !has_comma_) return conventions.decimal_mark.value_or('.');
  const char used = has_comma_ ? ',' : '.';
  if (has_point_ && has_comma_) return is_in_doubt = true, used;
  if (conventions.decimal_mark == used || has_long_whole_ ||
      (style_.is_percent && !has_whole_ && !conventions.decimal_mark))
    return used;
  if (used == '.' && conventions.decimal_mark == ',' && conventions.has_thousands_points) return ',';
  const bool is_money = !style_.currency.empty();
  if (used == ',' && (conventions.decimal_mark == '.' || conventions.delimiter == ',' || style_.currency == "$" ||
                      style_.currency == "£")) {
    return '.';
  }
  // Whoever writes 12.500 for twelve and a half writes 980.000 too.
  const bool seem_thousands = is_money || (has_whole_ && has_zero_behind_mark_);
  is_in_doubt = used == ',' ? conventions.delimiter != ';' || seem_thousands || has_whole_
                            : conventions.decimal_mark == ',' ||
                                  (seem_thousands && (!is_money || conventions.delimiter.value_or(',') != ',') &&
                                   conventions.decimal_mark != '.') ||
                                  (has_whole_ && conventions.delimiter == ';');
  return used;
}

bool NumberEvidence::are_lists_or_codes(bool has_fraction) const {
  const bool is_amount = has_fraction || !style_.currency.empty() || style_.is_percent;
  const bool are_alike = fewest_marks_ == most_marks_ && most_marks_ > 1;
  return (has_bare_exponent_ && has_whole_ && !has_fraction) ||                       // 12E3
         have_only_plus() ||                                                          // a telephone's +49
         (style_.has_accountants_minus && !has_undressed_ && !is_amount) ||           // (1)
         (are_alike && !is_amount && !has_minus_ && fewest_leading_digits_ == 3) ||   // 555 123 456
         (are_alike && !is_amount && has_point_ && most_marks_ == 3) ||               // 10.100.200.123
         (has_padded_string_ && has_fraction && fewest_decimals_ != most_decimals_);  // 1.1 and 1.10
}

std::optional<TypeId> NumberEvidence::settle(const NumberConventions& conventions, ColumnFormat& format) const {
  format.numbers = style_;
  const char mark = choose_mark(conventions, format.mark_in_doubt);
  format.numbers.marks = {mark, allows(mark == ',' ? kGroupedComma : kGroupedPoint) &&
                                    (conventions.mark_is_given || !allows(mark == ',' ? kComma : kPoint))};
  const bool has_fraction = has_other_fraction_ || (mark == ',' ? has_comma_ : has_point_);
  if (are_mixed_ || are_lists_or_codes(has_fraction)) return std::nullopt;
  if (!has_fraction && !has_bare_exponent_ && !style_.is_percent) return TypeId::kBigint;
  return has_inexact_whole_ ? std::nullopt : std::optional(TypeId::kDouble);
}

}  // namespace tenon::connectors::text
