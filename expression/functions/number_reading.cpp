// to_number. As in PostgreSQL, each of the template's places uses up a character, and keeps it only if it is a digit.
#include "core/error.h"
#include "expression/families.h"
#include "expression/functions/number_template.h"
#include "expression/functions/template_text.h"
#include "types/decimal/decimal.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum NumberSymbol;

class Reader {
 public:
  Reader(std::string_view text, const NumberTemplate& layout) : text_(text), rest_(text), layout_(layout) {}

  Decimal run() {
    if (layout_.has(kExponent)) throw not_supported("EEEE in to_number");
    if (layout_.has(kRoman)) throw not_supported("RN in to_number");
    for (const NumberPart& part : layout_.parts) read(part);
    if (whole_.empty() && fraction_.empty()) {
      throw Error(SqlState::kInvalidTextRepresentation, "invalid input syntax for type numeric: \"{}\"", text_);
    }
    const size_t zeros = std::min(whole_.find_first_not_of('0'), whole_.size());
    const std::string number = fmt::format("{}0{}.{}e-{}", sign_.value_or('+'), whole_, fraction_, layout_.shift);
    if (whole_.size() - zeros > static_cast<size_t>(layout_.whole_digits))
      throw Error(SqlState::kNumericValueOutOfRange, "numeric field overflow");
    return Decimal::parse(number);
  }

 private:
  void read(const NumberPart& part) {
    switch (part.symbol) {
      case kLiteral: rest_.remove_prefix(prefix_size(rest_, character_count(part.text))); break;
      case kDigit:
      case kZero:
      case kPoint: read_place(part.symbol); break;
      case kGroup:
        if (!layout_.has(kUnpadded)) take_char(rest_, ',');
        break;
      case kCurrency: skip_decoration(1); break;
      case kOrdinal:
        if (!layout_.has(kPoint)) skip_decoration(2);
        break;
      case kMinus:
      case kPlus:
      case kSign:
        if (!(part.symbol != kPlus && take_sign_of('-')) && !(part.symbol != kMinus && take_sign_of('+')))
          skip_decoration(1);
        break;
      default: break;
    }
  }

  // Up to `count` characters that cannot be part of a number.
  void skip_decoration(int count) {
    for (; count > 0 && rest_.substr(0, 1).find_first_of("0123456789.,+-") == std::string_view::npos; --count) {
      take_character(rest_);
    }
  }

  bool take_sign_of(char sign) {
    if (!take_char(rest_, sign)) return false;
    sign_ = sign;
    return true;
  }
  bool take_any_sign() { return take_sign_of('-') || take_sign_of('+'); }
  [[nodiscard]] bool has_digits() const { return !whole_.empty() || !fraction_.empty(); }

  void read_place(NumberSymbol symbol) {
    take_char(rest_, ' ');
    if (!sign_ && !has_digits() && symbol != kPoint && !take_any_sign()) {
      if (layout_.has(kBrackets) && take_char(rest_, '<')) sign_ = '-';
    }
    if (rest_.empty()) return;
    const char c = rest_.front();
    rest_.remove_prefix(1);
    const bool is_point = c == '.' && layout_.has(kPoint) && !after_point_;
    if (is_digit(c)) {
      if (after_point_ && std::ssize(fraction_) == layout_.decimals) return;
      (after_point_ ? fraction_ : whole_) += c;
    }
    after_point_ |= is_point;
    if (sign_ || !has_digits()) return;
    // A sign after the number comes early where the text has fewer digits than the template.
    if (is_digit(c) || is_point) {
      if (layout_.has(kAnchoredSign)) take_any_sign();
    } else if (layout_.has_placed_sign() && (c == '-' || c == '+')) {
      sign_ = c;
    }
  }

  std::string_view text_;
  std::string_view rest_;
  const NumberTemplate& layout_;
  std::optional<char> sign_;
  std::string whole_;
  std::string fraction_;
  bool after_point_ = false;
};

Vector to_number(const Call& call) {
  return map_with_template<NumberTemplate>(
      call, [&](const NumberTemplate& layout, size_t row) -> std::optional<std::string> {
        if (layout.parts.empty()) return std::nullopt;
        return Reader(call.args[0].data<Text>()[row].view(), layout).run().stored();
      });
}

}  // namespace

void add_number_reading(Registry& registry) {
  using enum TypeId;
  registry.add("to_number", "reads a number by a [template](sql.md#templates)",
               {{{kText, kText}, kPlainNumeric, to_number}});
}

}  // namespace tenon::expression
