#include "types/decimal/decimal.h"

#include "core/calendar.h"
#include "types/decimal/small.h"

namespace tenon {
namespace {

using Rounding = Decimal::Rounding;

// It may be one too many.
int64_t digit_bound(const mpz_class& number) { return static_cast<int64_t>(mpz_sizeinbase(number.get_mpz_t(), 10)); }

int64_t exact_digits(const mpz_class& number) {
  const int64_t bound = digit_bound(number);
  return mpz_cmpabs(number.get_mpz_t(), power_of_ten(bound - 1).get_mpz_t()) < 0 ? bound - 1 : bound;
}

mpz_class rounded_quotient(const mpz_class& dividend, const mpz_class& divisor, Rounding rounding) {
  count_work(8 * digit_bound(dividend));
  mpz_class quotient;
  mpz_class rest;
  mpz_tdiv_qr(quotient.get_mpz_t(), rest.get_mpz_t(), dividend.get_mpz_t(), divisor.get_mpz_t());
  const int away = sgn(rest) * sgn(divisor);
  const bool goes_away = rounding == Rounding::kHalfAway ? 2 * abs(rest) >= abs(divisor)
                                                         : rounding == (away < 0 ? Rounding::kDown : Rounding::kUp);
  if (goes_away) quotient += away;
  return quotient;
}

[[noreturn]] void throw_zero_divisor() { throw Error(SqlState::kDivisionByZero, "division by zero"); }

}  // namespace

mpz_class power_of_ten(size_t exponent) {
  count_work(8 * exponent + 1);
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

void throw_decimal_overflow() { throw Error(SqlState::kNumericValueOutOfRange, "value overflows numeric format"); }

Decimal::Decimal(Int128 scaled, int scale) : scale_(scale) {
  const UInt128 magnitude = scaled < 0 ? -static_cast<UInt128>(scaled) : scaled;
  mpz_import(scaled_.get_mpz_t(), 2, -1, sizeof(uint64_t), 0, 0, &magnitude);
  if (scaled < 0) scaled_ = -scaled_;
}

Decimal::Decimal(mpz_class scaled, int64_t scale)
    : scaled_(std::move(scaled)), scale_(static_cast<int>(std::clamp<int64_t>(scale, 0, kMaxScale))) {
  if (scaled_ == 0) return;
  const int64_t digits = digit_bound(scaled_);
  count_work(8 * digits);
  if (digits - scale > kMaxWholeDigits + 1) throw_decimal_overflow();
  if (scale < 0) scaled_ *= power_of_ten(-scale);
  if (scale > kMaxScale)
    scaled_ = rounded_quotient(scaled_, power_of_ten(std::min(scale - kMaxScale, digits + 1)), Rounding::kHalfAway);
  if (digits - scale >= kMaxWholeDigits && magnitude() >= kMaxWholeDigits) throw_decimal_overflow();
}

std::optional<Int128> Decimal::to_scaled(int scale) const {
  if (!is_finite() || (scaled_ != 0 && digit_bound(scaled_) - scale_ > Type::kMaxPrecision + 1)) return std::nullopt;
  const mpz_class whole = rounded(scale).scaled_;
  if (mpz_sizeinbase(whole.get_mpz_t(), 2) > 127) return std::nullopt;
  Int128 magnitude = 0;
  mpz_export(&magnitude, nullptr, -1, sizeof(uint64_t), 0, 0, whole.get_mpz_t());
  if (!fits_precision(magnitude, Type::kMaxPrecision)) return std::nullopt;
  return whole < 0 ? -magnitude : magnitude;
}

int64_t Decimal::to_integer(const Type& type) const {
  if (!is_finite()) {
    throw Error(SqlState::kFeatureNotSupported, "cannot convert {} to {}", is_nan() ? "NaN" : "infinity",
                type.base_name());
  }
  const std::optional<Int128> whole = to_scaled(0);
  const Int128 half = Int128{1} << (8 * type.width() - 1);
  if (!whole || *whole < -half || *whole >= half) throw_out_of_range(type);
  return static_cast<int64_t>(*whole);
}

int Decimal::sign() const { return is_finite() ? sgn(scaled_) : is_nan() ? 0 : kind_ == Kind::kInfinity ? 1 : -1; }

int Decimal::magnitude() const { return static_cast<int>(exact_digits(scaled_) - scale_ - 1); }

std::pair<int, int> Decimal::leading_group() const {
  if (scaled_ == 0) return {0, 0};
  const auto weight = static_cast<int>(floor_divide(magnitude(), kDigitsInGroup));
  const int dropped = scale_ + kDigitsInGroup * weight;
  const mpz_class group =
      dropped < 0 ? mpz_class(scaled_ * power_of_ten(-dropped)) : mpz_class(scaled_ / power_of_ten(dropped));
  return {std::abs(static_cast<int>(group.get_si())), weight};
}

mpz_class Decimal::scaled_to(int scale) const {
  return scale == scale_ ? scaled_ : mpz_class(scaled_ * power_of_ten(scale - scale_));
}

Decimal Decimal::rounded(int scale, Rounding rounding) const {
  scale = std::clamp(scale, -kMaxWholeDigits - 1, kMaxScale);
  if (!is_finite() || scale == scale_) return *this;
  return {scale > scale_ ? scaled_to(scale) : rounded_quotient(scaled_, power_of_ten(scale_ - scale), rounding), scale};
}

Decimal Decimal::trimmed() const {
  if (scaled_ == 0) return Decimal(kind_);
  mpz_class rest;
  const auto zeros = static_cast<int64_t>(mpz_remove(rest.get_mpz_t(), scaled_.get_mpz_t(), mpz_class(10).get_mpz_t()));
  return {rest, scale_ - zeros};
}

Decimal Decimal::divided(const Decimal& divisor, int scale, Rounding rounding) const {
  if (is_nan() || divisor.is_nan() || (!is_finite() && !divisor.is_finite())) return Decimal(Kind::kNaN);
  if (divisor.is_zero()) throw_zero_divisor();
  if (!is_finite()) return infinity(sign() * divisor.sign());
  if (!divisor.is_finite()) return {};
  const int added = scale + divisor.scale_ - scale_;
  return {rounded_quotient(scaled_to(scale_ + std::max(added, 0)),
                           divisor.scaled_to(divisor.scale_ + std::max(-added, 0)), rounding),
          scale};
}

Decimal Decimal::operator-() const {
  if (!is_finite()) return is_nan() ? *this : infinity(-sign());
  Decimal negated = *this;
  negated.scaled_ = -scaled_;
  return negated;
}

Decimal operator+(const Decimal& a, const Decimal& b) {
  if (a.is_finite() != b.is_finite()) return a.is_finite() ? b : a;
  if (!a.is_finite()) return a.kind_ == b.kind_ ? a : Decimal(Decimal::Kind::kNaN);
  const int scale = std::max(a.scale_, b.scale_);
  return {a.scaled_to(scale) + b.scaled_to(scale), scale};
}

Decimal operator*(const Decimal& a, const Decimal& b) {
  if (a.is_finite() && b.is_finite()) return {a.scaled_ * b.scaled_, a.scale_ + b.scale_};
  const int sign = a.sign() * b.sign();
  return sign == 0 ? Decimal(Decimal::Kind::kNaN) : Decimal::infinity(sign);
}

Decimal operator/(const Decimal& a, const Decimal& b) {
  return a.divided(b, quotient_scale(a.leading_group(), b.leading_group(), std::max(a.scale_, b.scale_)));
}

Decimal operator%(const Decimal& a, const Decimal& b) {
  if (!a.is_nan() && b.is_zero()) throw_zero_divisor();
  if (!a.is_finite() || b.is_nan()) return Decimal(Decimal::Kind::kNaN);
  if (!b.is_finite()) return a;
  const int scale = std::max(a.scale_, b.scale_);
  return {a.scaled_to(scale) % b.scaled_to(scale), scale};
}

std::weak_ordering operator<=>(const Decimal& a, const Decimal& b) {
  if (!a.is_finite() || !b.is_finite()) return a.kind_ <=> b.kind_;
  const int scale = std::max(a.scale_, b.scale_);
  return cmp(a.scaled_to(scale), b.scaled_to(scale)) <=> 0;
}

}  // namespace tenon
