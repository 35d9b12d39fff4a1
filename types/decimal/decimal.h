// A plain numeric: a decimal number of any size with a scale of its own, NaN, or an infinity.
#pragma once

#include <gmpxx.h>

#include <compare>

#include "types/decimal/wide.h"

namespace tenon {

// Each operation gives PostgreSQL's value and scale, or throws its error.
class Decimal {
 public:
  static constexpr int kMaxWholeDigits = 131'072;
  static constexpr int kMaxScale = 16'383;
  // The most decimals that a quotient or a function chooses for itself.
  static constexpr int kMaxChosenScale = 1000;
  static constexpr int kLeastSignificantDigits = 16;
  static constexpr int kDigitsInGroup = 4;

  // In their order. NaN equals itself.
  enum class Kind : uint8_t { kNegativeInfinity, kFinite, kInfinity, kNaN };
  enum class Rounding : uint8_t { kHalfAway, kTowardZero, kDown, kUp };

  Decimal() = default;
  explicit Decimal(Kind kind) : kind_(kind) {}
  explicit Decimal(Int128 scaled, int scale = 0);
  // `scale` may be negative, or too large to keep.
  Decimal(mpz_class scaled, int64_t scale);
  // `sign` is 1 or -1.
  static Decimal infinity(int sign) { return Decimal(sign < 0 ? Kind::kNegativeInfinity : Kind::kInfinity); }
  static Decimal parse(std::string_view text);
  // Through the digits that a float is sure of, so that 0.1 is 0.1 and not its binary neighbour.
  static Decimal from_float(double value, int digits = 15);
  static Decimal load(Stored stored);

  void store(std::string& out) const;
  [[nodiscard]] std::string stored() const;
  void print(std::string& out) const;
  [[nodiscard]] std::string text() const;
  void append_key(std::string& out) const;
  // The value times 10 ^ scale, rounded. Nothing unless that is finite and has at most 38 digits.
  [[nodiscard]] std::optional<Int128> to_scaled(int scale) const;
  // Rounded. Throws 22003 outside the range of `type`, and 0A000 for what is not finite.
  [[nodiscard]] int64_t to_integer(const Type& type = TypeId::kBigint) const;
  [[nodiscard]] double to_double() const;

  [[nodiscard]] bool is_finite() const { return kind_ == Kind::kFinite; }
  [[nodiscard]] bool is_nan() const { return kind_ == Kind::kNaN; }
  [[nodiscard]] bool is_zero() const { return is_finite() && scaled_ == 0; }
  // 0 for NaN.
  [[nodiscard]] int sign() const;
  // The value times 10 ^ scale().
  [[nodiscard]] const mpz_class& scaled() const { return scaled_; }
  [[nodiscard]] int scale() const { return scale_; }
  // The power of ten of its first digit, unless it is 0.
  [[nodiscard]] int magnitude() const;
  // The first digit in base 10,000, and its power of 10,000, from which PostgreSQL chooses scales. Both are 0 for 0.
  [[nodiscard]] std::pair<int, int> leading_group() const;

  // `scale` may be negative.
  [[nodiscard]] Decimal rounded(int scale, Rounding rounding = Rounding::kHalfAway) const;
  // Without the zeros at the end of its fraction.
  [[nodiscard]] Decimal trimmed() const;
  [[nodiscard]] Decimal abs() const { return sign() < 0 ? -*this : *this; }
  // The quotient with just that scale.
  [[nodiscard]] Decimal divided(const Decimal& divisor, int scale, Rounding rounding = Rounding::kHalfAway) const;

  Decimal operator-() const;
  friend Decimal operator+(const Decimal& a, const Decimal& b);
  friend Decimal operator-(const Decimal& a, const Decimal& b) { return a + -b; }
  friend Decimal operator*(const Decimal& a, const Decimal& b);
  friend Decimal operator/(const Decimal& a, const Decimal& b);
  friend Decimal operator%(const Decimal& a, const Decimal& b);
  friend std::weak_ordering operator<=>(const Decimal& a, const Decimal& b);
  friend bool operator==(const Decimal& a, const Decimal& b) { return std::is_eq(a <=> b); }

 private:
  // `scale` is at least its own.
  [[nodiscard]] mpz_class scaled_to(int scale) const;

  mpz_class scaled_;
  int scale_ = 0;
  Kind kind_ = Kind::kFinite;
};

[[nodiscard]] mpz_class power_of_ten(size_t exponent);
[[noreturn]] void throw_decimal_overflow();

}  // namespace tenon
