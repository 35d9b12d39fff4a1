// The templates of to_char and to_number, such as 'FM999,990.00', cut into their parts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tenon::expression {

enum class NumberSymbol : uint8_t {
  kLiteral,
  kDigit,         // 9
  kZero,          // 0
  kPoint,         // . and D
  kGroup,         // , and G
  kCurrency,      // L, a space under the C locale
  kAnchoredSign,  // S
  kMinus,         // MI
  kPlus,          // PL
  kSign,          // SG
  kBrackets,      // PR
  kRoman,         // RN
  kOrdinal,       // TH
  kShift,         // V
  kExponent,      // EEEE
  kUnpadded,      // FM
};

struct NumberPart {
  NumberSymbol symbol;
  std::string text;  // as written
};

class NumberTemplate {
 public:
  // Throws 42601 for symbols that contradict each other.
  explicit NumberTemplate(std::string_view text);

  [[nodiscard]] bool has(NumberSymbol symbol) const { return (seen_ >> static_cast<int>(symbol) & 1) != 0; }
  // MI, PL or SG.
  [[nodiscard]] bool has_placed_sign() const;

  std::vector<NumberPart> parts;
  int whole_digits = 0;  // with those after V
  int decimals = 0;
  int shift = 0;                  // the digits after V
  std::optional<int> first_zero;  // the place from which leading zeros are printed
  int kept_decimals = 0;          // those up to the last 0, which FM does not drop
  bool sign_leads = false;        // S comes before some whole digit

 private:
  void check(NumberSymbol symbol, std::string_view word) const;
  void count(NumberSymbol symbol);

  uint32_t seen_ = 0;
};

}  // namespace tenon::expression
