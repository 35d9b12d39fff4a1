#include "expression/functions/number_template.h"

#include "core/error.h"
#include "expression/functions/template_text.h"

namespace tenon::expression {
namespace {

using enum NumberSymbol;

// A word comes before those that it starts with.
constexpr std::pair<std::string_view, NumberSymbol> kSymbols[] = {
    {"9", kDigit},    {"0", kZero},     {".", kPoint}, {"D", kPoint},       {",", kGroup},        {"G", kGroup},
    {"L", kCurrency}, {"MI", kMinus},   {"PL", kPlus}, {"SG", kSign},       {"S", kAnchoredSign}, {"PR", kBrackets},
    {"RN", kRoman},   {"TH", kOrdinal}, {"V", kShift}, {"EEEE", kExponent}, {"FM", kUnpadded}};

NumberPart take_part(std::string_view& text) {
  // PostgreSQL takes these, which its manual does not list, and does nothing for them.
  for (const std::string_view word : {"B", "C", "SP"}) {
    if (take_template_word(text, word)) throw not_supported(fmt::format("the number template pattern {}", word));
  }
  const std::string_view start = text;
  for (const auto& [word, symbol] : kSymbols) {
    if (take_template_word(text, word)) return {symbol, std::string(start.substr(0, word.size()))};
  }
  return {kLiteral, take_template_literal(text)};
}

}  // namespace

NumberTemplate::NumberTemplate(std::string_view text) {
  while (!text.empty()) {
    const NumberPart& part = parts.emplace_back(take_part(text));
    if (part.symbol == kLiteral) continue;
    check(part.symbol, part.text);
    count(part.symbol);
    seen_ |= 1U << static_cast<int>(part.symbol);
  }
  sign_leads |= shift > 0;
}

bool NumberTemplate::has_placed_sign() const { return has(kMinus) || has(kPlus) || has(kSign); }

void NumberTemplate::check(NumberSymbol symbol, std::string_view word) const {
  const auto refuse_after = [&](bool found, std::string_view earlier) {
    if (found) throw Error(SqlState::kSyntaxError, "\"{}\" cannot follow {} in a number's template", word, earlier);
  };
  refuse_after(has(kExponent), "EEEE");
  switch (symbol) {
    case kDigit:
    case kZero: return refuse_after(has(kBrackets), "PR");
    case kPoint: refuse_after(has(kShift), "V"); [[fallthrough]];
    case kShift: return refuse_after(has(kPoint), "a decimal point");
    case kExponent: refuse_after(has(kUnpadded) || has(kRoman) || has(kShift), "FM, RN or V"); [[fallthrough]];
    case kAnchoredSign: refuse_after(has(kBrackets), "PR"); [[fallthrough]];
    case kBrackets: refuse_after(has_placed_sign(), "MI, PL or SG"); [[fallthrough]];
    case kMinus:
    case kPlus:
    case kSign: return refuse_after(has(kAnchoredSign), "S");
    default: return;
  }
}

void NumberTemplate::count(NumberSymbol symbol) {
  if (symbol != kDigit && symbol != kZero) return;
  if (has(kPoint)) {
    ++decimals;
    if (symbol == kZero) kept_decimals = decimals;
    return;
  }
  if (symbol == kZero && !first_zero) first_zero = whole_digits;
  ++whole_digits;
  // After V, only a 9 multiplies by ten.
  if (symbol == kDigit && has(kShift)) ++shift;
  sign_leads = has(kAnchoredSign);
}

}  // namespace tenon::expression
