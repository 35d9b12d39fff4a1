#include "formats/text/numbers.h"

#include <array>
#include <cmath>

#include "core/names.h"
#include "core/parse.h"

namespace tenon::connectors::text {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::string_view kNarrowSpace = "\xE2\x80\xAF";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  if (found) text.remove_suffix(suffix.size());
  return found;
}

// One that is all letters needs a space beside it, or it would be part of a code such as EUR123.
bool is_currency(std::string_view word, bool is_set_apart) {
  static constexpr std::string_view kSigns[] = {"$",   "€",   "£",   "¥",   "₹",   "₩",  "₽", "₺",  "₪",  "₫",
                                                "฿",   "₱",   "₦",   "₴",   "￥",  "R$", "A$",  "C$", "S$", "US$",
                                                "AU$", "CA$", "HK$", "NZ$", "MX$", "zł", "Kč",  "円"};
  static constexpr std::string_view kCodes[] = {"USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD",
                                                "NZD", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "BRL", "MXN",
                                                "ZAR", "SGD", "HKD", "kr",  "kr.", "Ft",  "Fr.", "Rs",  "Rs."};
  return std::ranges::count(kSigns, word) > 0 || (is_set_apart && std::ranges::count(kCodes, word) > 0);
}

class NumberStripper {
 public:
  explicit NumberStripper(std::string_view text) : rest_(text) {}

  std::optional<DressedNumber> undress() {
    take_signs();
    if (!take_currency_before()) return std::nullopt;
    take_signs();
    if (!take_unit_behind()) return std::nullopt;
    take_signs();
    if (signs_ > 1 || rest_.empty() || !is_digit(rest_.back() == '.' && rest_.size() > 1 ? rest_[0] : rest_.back()))
      return std::nullopt;
    number_.body = rest_;
    return is_digit(rest_[0]) || rest_[0] == '.' || rest_[0] == ',' ? std::optional(number_) : std::nullopt;
  }

 private:
  void take_signs() {
    rest_ = without_padding(rest_);
    const bool has_brackets = rest_.size() > 2 && rest_.starts_with('(') && rest_.ends_with(')');
    if (has_brackets) rest_ = rest_.substr(1, rest_.size() - 2);
    const bool has_minus_behind = take_suffix(rest_, "-");
    const bool has_minus = take_char(rest_, '-') || take_prefix(rest_, "−") || take_prefix(rest_, "–");
    const bool has_plus = take_char(rest_, '+');
    for (const bool sign : {has_brackets, has_minus_behind, has_minus, has_plus}) signs_ += sign ? 1 : 0;
    number_.has_accountants_minus |= has_brackets || has_minus_behind;
    number_.is_negative |= has_brackets || has_minus_behind || has_minus;
    number_.has_plus |= has_plus;
    rest_ = without_padding(rest_);
  }

  bool take_currency_before() {
    if (rest_.empty() || rest_[0] == '.' || rest_[0] == ',') return true;
    const std::string_view before = take_while(rest_, [](char c) { return !is_digit(c) && c != '(' && c != '-'; });
    number_.currency = without_padding(before);
    return before.empty() || is_currency(number_.currency, before.size() > number_.currency.size());
  }

  bool take_unit_behind() {
    size_t end = rest_.find_last_of("0123456789)-") + 1;
    if (end == rest_.size() || rest_.substr(end) == ".") return true;
    const std::string_view unit = without_padding(rest_.substr(end));
    const bool is_set_apart = unit.size() < rest_.size() - end;
    rest_ = rest_.substr(0, end);
    if (!number_.currency.empty()) return false;
    number_.is_percent = unit == "%";
    if (!number_.is_percent) number_.currency = unit;
    return number_.is_percent || is_currency(unit, is_set_apart);
  }

  std::string_view rest_;
  DressedNumber number_;
  int signs_ = 0;
};

bool take_group_mark(std::string_view& text, char decimal_mark) {
  const std::array<std::string_view, 6> marks{
      decimal_mark == '.' ? "," : ".", " ", kNoBreakSpace, kNarrowSpace, "'", "’"};
  return std::ranges::any_of(marks, [&](std::string_view mark) { return take_prefix(text, mark); });
}

// Groups of three, or as in India of two before the last three.
bool take_groups(std::string_view& text, char decimal_mark, std::string_view lead, std::string& digits) {
  size_t threes = 0;
  size_t twos = 0;
  for (std::string_view before = text; take_group_mark(text, decimal_mark); before = text) {
    const std::string_view group = take_while(text, is_digit);
    if (group.size() != 3 && !(group.size() == 2 && threes == 0 && before[0] == ',')) return false;
    ++(group.size() == 3 ? threes : twos);
    digits += group;
  }
  if (threes + twos == 0) return true;
  return !lead.empty() && lead[0] != '0' && (twos == 0 ? lead.size() <= 3 : lead.size() <= 2 && threes == 1);
}

bool has_leading_zero(std::string_view number) {
  take_sign(number);
  return number.size() > 1 && number[0] == '0' && is_digit(number[1]);
}

}  // namespace

std::string_view without_padding(std::string_view text) {
  text = trim_blanks(text);
  while (!text.empty() && (take_prefix(text, kNoBreakSpace) || take_suffix(text, kNoBreakSpace) ||
                           take_prefix(text, kNarrowSpace) || take_suffix(text, kNarrowSpace))) {
    text = trim_blanks(text);
  }
  return text;
}

std::string_view with_narrow_digits(std::string_view text, std::string& scratch) {
  // U+FF01 and those after it stand for ! and those after it.
  constexpr std::string_view kLead = "\xEF\xBC";
  if (text.find(kLead) == std::string_view::npos) return text;
  scratch.clear();
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool is_wide = text.size() > kLead.size() && take_prefix(text, kLead);
    scratch += is_wide ? static_cast<char>(text[0] - '\x81' + '!') : text[0];
  }
  return scratch;
}

std::optional<DressedNumber> undress(std::string_view text) {
  constexpr size_t kLongestWord = 9;  // -Infinity
  text = trim_blanks(text);
  std::string_view body = text;
  const bool is_negative = take_char(body, '-');
  if (!body.empty() && is_digit(body.front()) && is_digit(body.back()))
    return DressedNumber{.body = body, .is_negative = is_negative};
  if (std::ranges::any_of(text, is_digit)) return NumberStripper(text).undress();
  double value = 0;
  if (text.size() > kLongestWord || parse_float(text, value) != Parsed::kOk) return std::nullopt;
  return DressedNumber{.body = text};
}

std::optional<std::string_view> plain_number(const DressedNumber& number, Marks marks, std::string& scratch) {
  std::string_view text = number.body;
  if (marks == Marks() && !number.is_negative && !number.is_percent) return text;
  scratch = number.is_negative ? "-" : "";
  const std::string_view lead = take_while(text, is_digit);
  scratch += lead;
  if (marks.groups && !take_groups(text, marks.decimal, lead, scratch)) return std::nullopt;
  if (take_char(text, marks.decimal)) scratch += '.';
  if (text.find_first_of(".,") != std::string_view::npos) return std::nullopt;
  scratch += text;
  return scratch += number.is_percent ? "e-2" : "";
}

bool NumberStyle::allows(const DressedNumber& number) const {
  return (number.currency.empty() || number.currency == currency) && (!number.has_plus || has_plus) &&
         (!number.has_accountants_minus || has_accountants_minus) &&
         (number.is_percent == is_percent || number.body == "0");
}

bool stands_for_nothing(std::string_view trimmed) {
  static constexpr std::string_view kSigns[] = {"-", "--", "---", "–", "—", "−", ".", "..", "...", "…", ":", "\\N"};
  constexpr size_t kLongest = 8;
  if (trimmed.empty()) return true;
  if (trimmed.size() > kLongest || is_digit(trimmed.back())) return false;
  if (std::ranges::count(kSigns, trimmed) > 0) return true;
  // A spreadsheet's format for accounts.
  if (std::string_view rest = trimmed; take_suffix(rest, "-") || take_prefix(rest, "-"))
    return is_currency(without_padding(rest), true);
  const std::string word = ascii_lower(trimmed);
  return word == "na" || word == "n/a" || word == "#n/a" || word == "null";
}

std::optional<bool> read_boolean(std::string_view text, bool inferred) {
  text = trim_blanks(text);
  bool value = false;
  if (text.size() > 5 || parse_boolean(text, value) != Parsed::kOk) return std::nullopt;
  if (inferred && text.size() != std::string_view(value ? "true" : "false").size()) return std::nullopt;
  return value;
}

std::optional<int64_t> read_integer(std::string_view text, bool inferred) {
  int64_t value = 0;
  if (parse_integer(text, value) != Parsed::kOk || (inferred && (has_leading_zero(text) || text[0] == '+')))
    return std::nullopt;
  return value;
}

std::optional<double> read_double(std::string_view text, bool inferred) {
  constexpr double kExactIntegers = 0x1p53;
  double value = 0;
  if (parse_float(text, value) != Parsed::kOk) return std::nullopt;
  if (!inferred || !std::isfinite(value)) return value;
  const bool loses_digits = std::abs(value) >= kExactIntegers && text.find_first_of("eE") == std::string_view::npos;
  return loses_digits || has_leading_zero(text) ? std::nullopt : std::optional(value);
}

std::optional<double> amount_in(const Cell& cell, char decimal_mark) {
  if (cell.kind == CellKind::kNumber) return read_double(cell.text, false);
  std::string scratch;
  const std::optional<DressedNumber> number = cell.is_spelled() ? undress(cell.text) : std::nullopt;
  const auto plain = number ? plain_number(*number, {decimal_mark, true}, scratch) : std::nullopt;
  return plain ? read_double(*plain, false) : std::nullopt;
}

}  // namespace tenon::connectors::text
