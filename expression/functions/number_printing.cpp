// to_char for numbers. A value becomes decimal digits first, which are then dealt out to the template's places.
#include <cmath>
#include <limits>

#include <climits>
#include "core/error.h"
#include "core/names.h"
#include "core/print.h"
#include "expression/families.h"
#include "expression/functions/number_template.h"
#include "expression/functions/template_text.h"
#include "types/decimal/decimal.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum NumberSymbol;

struct Digits {
  bool negative = false;
  std::string whole;
  std::string fraction;
  int most_decimals = INT_MAX;  // of what is not finite
};

Digits split(std::string_view text) {
  const bool negative = take_sign(text);
  const std::string_view whole = take_while(text, [](char c) { return c != '.'; });
  take_char(text, '.');
  return {negative, std::string(whole), std::string(text)};
}

// The value times 10^shift, rounded to `decimals`.
Digits digits_of(const Decimal& value, int shift, int decimals) {
  Digits digits = split((value * Decimal(mpz_class(1), -shift)).rounded(decimals).text());
  if (value.is_finite()) digits.fraction.resize(decimals, '0');
  return digits;
}

// Decimals beyond the type's precision are left out.
template <typename Float>
Digits digits_of(Float value, int shift, int decimals) {
  value *= static_cast<Float>(std::pow(10.0, shift));
  if (const std::string name = std::isnan(value) ? "NaN" : "Infinity"; !std::isfinite(value))
    return {value < 0, name, "", std::max<int>(std::numeric_limits<Float>::digits10 - std::ssize(name), 0)};
  const auto whole = static_cast<int>(fmt::formatted_size("{:.0f}", std::abs(value)));
  return split(
      fmt::format("{:.{}f}", double{value}, std::clamp(std::numeric_limits<Float>::digits10 - whole, 0, decimals)));
}

std::string scientific(double value, const NumberTemplate& layout) {
  if (std::isfinite(value)) return fmt::format("{: .{}e}", value, layout.decimals);
  return ' ' + std::string(layout.whole_digits, '#') + '.' + std::string(layout.decimals + 4, '#');
}

std::string scientific(const Decimal& value, const NumberTemplate& layout) {
  if (!value.is_finite()) return scientific(NAN, layout);
  const int exponent = value.is_zero() ? 0 : value.magnitude();
  const Digits digits = digits_of(Decimal(value.scaled(), value.scale() + exponent), 0, layout.decimals);
  return fmt::format("{}{}{}{}e{:+03}", digits.negative ? '-' : ' ', digits.whole, layout.decimals > 0 ? "." : "",
                     digits.fraction, exponent);
}

class Printer {
 public:
  Printer(const NumberTemplate& layout, Digits digits) : layout_(layout), digits_(std::move(digits)) {
    if (std::ssize(digits_.whole) > layout.whole_digits) {
      digits_.fraction.assign(
          is_digit(digits_.whole[0]) ? digits_.fraction.size() : std::min(layout.decimals, digits_.most_decimals), '#');
      digits_.whole.assign(layout.whole_digits, '#');
      has_point_ = layout.has(kPoint);
    }
    if (unpadded_) {
      const size_t significant = digits_.fraction.find_last_not_of('0') + 1;
      digits_.fraction.resize(std::min(digits_.fraction.size(), std::max<size_t>(significant, layout.kept_decimals)));
    }
    // 0.5 is .5, but FM makes 0.0 into 0. rather than a bare point.
    if (digits_.whole == "0" && !digits_.fraction.empty() && !layout.first_zero) digits_.whole.clear();
    const int leading = layout.whole_digits - static_cast<int>(digits_.whole.size());
    first_place_ = std::min(leading, layout.first_zero.value_or(leading));
    digits_.whole.insert(0, leading - first_place_, '0');
    last_place_ = layout.whole_digits + (has_point_ ? static_cast<int>(digits_.fraction.size()) : -1);
  }

  std::string run() && {
    for (const NumberPart& part : layout_.parts) append(part);
    return std::move(out_);
  }

 private:
  void pad() {
    if (!unpadded_) out_ += ' ';
  }
  [[nodiscard]] char sign() const { return digits_.negative ? '-' : '+'; }

  void append(const NumberPart& part) {
    switch (part.symbol) {
      case kLiteral: out_ += part.text; break;
      case kDigit:
      case kZero:
      case kPoint: append_place(); break;
      case kGroup: after_digit_ ? void(out_ += ',') : pad(); break;
      case kCurrency: out_ += ' '; break;
      case kMinus: digits_.negative ? void(out_ += '-') : pad(); break;
      case kPlus: digits_.negative ? pad() : void(out_ += '+'); break;
      case kSign: out_ += sign(); break;
      case kOrdinal:
        if (!digits_.negative && !layout_.has(kPoint) && !digits_.whole.empty() && is_digit(digits_.whole.back())) {
          out_ += ordinal_suffix(digits_.whole, part.text == "TH");
        }
        break;
      default: break;
    }
  }

  // The places are the template's digits and its point.
  void append_place() {
    const int place = next_place_++;
    after_digit_ = false;
    if (place < first_place_) return pad();
    if (place > last_place_) return;
    if (place == first_place_) append_opening_sign();
    if (place == layout_.whole_digits) {
      out_ += '.';
    } else {
      out_ += place < layout_.whole_digits ? digits_.whole[place - first_place_]
                                           : digits_.fraction[place - layout_.whole_digits - 1];
      after_digit_ = true;
    }
    if (place == last_place_) append_closing_sign();
  }

  void append_opening_sign() {
    if (layout_.has(kAnchoredSign)) {
      if (layout_.sign_leads) out_ += sign();
    } else if (!layout_.has(kMinus) && !layout_.has(kSign)) {
      digits_.negative ? void(out_ += layout_.has(kBrackets) ? '<' : '-') : pad();
    }
  }

  void append_closing_sign() {
    if (layout_.has(kBrackets)) digits_.negative ? void(out_ += '>') : pad();
    if (layout_.has(kAnchoredSign) && !layout_.sign_leads) out_ += sign();
  }

  const NumberTemplate& layout_;
  Digits digits_;
  bool unpadded_ = layout_.has(kUnpadded);
  bool has_point_ = !digits_.fraction.empty();
  int first_place_ = 0;
  int last_place_ = 0;
  int next_place_ = 0;
  bool after_digit_ = false;
  std::string out_;
};

std::string roman(const Digits& digits, const NumberTemplate& layout) {
  constexpr size_t kWidth = 15;
  const int number = digits.negative || !is_digit(digits.whole[0]) ? 0 : small_number(digits.whole);
  std::string numeral = number >= 1 && number <= 3999 ? roman_numeral(number) : std::string(kWidth, '#');
  if (!layout.has(kUnpadded)) numeral.insert(0, kWidth - numeral.size(), ' ');
  std::string out;
  for (const NumberPart& part : layout.parts) {
    if (part.symbol == kLiteral) {
      out += part.text;
    } else if (part.symbol == kRoman) {
      out += part.text == "RN" ? numeral : ascii_lower(numeral);
    } else if (part.symbol != kUnpadded) {
      throw not_supported(fmt::format("the number template pattern {} beside RN", part.text));
    }
  }
  return out;
}

template <typename Number>
std::string print(const Number& value, const NumberTemplate& layout) {
  if (layout.has(kExponent)) return scientific(value, layout);
  if (layout.has(kRoman)) return roman(digits_of(value, 0, 0), layout);
  return Printer(layout, digits_of(value, layout.shift, layout.decimals)).run();
}

Vector to_char(const Call& call) {
  const Vector& values = call.args[0];
  return map_with_template<NumberTemplate>(call, [&](const NumberTemplate& layout, size_t row) {
    switch (values.type().id) {
      case TypeId::kDouble: return print(values.data<double>()[row], layout);
      case TypeId::kReal: return print(values.data<float>()[row], layout);
      case TypeId::kBigint: return print(Decimal(values.data<int64_t>()[row]), layout);
      case TypeId::kInteger: {
        const int32_t value = values.data<int32_t>()[row];
        return layout.has(kExponent) ? scientific(value, layout) : print(Decimal(value), layout);
      }
      default: return print(Decimal::load(values.stored(row)), layout);
    }
  });
}

}  // namespace

void add_number_printing(Registry& registry) {
  using enum TypeId;
  for (const TypeId id : {kInteger, kBigint, kPlainNumeric, kReal, kDouble}) {
    registry.add("to_char", "", {overload({id, kText}, kText, Kernel(to_char))});
  }
}

}  // namespace tenon::expression
