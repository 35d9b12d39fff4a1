#include "types/decimal/powers.h"

#include <mpfr.h>

#include <cmath>
#include <numbers>

namespace tenon::decimal {
namespace {

using Kind = Decimal::Kind;

// Past e to this power a result overflows, or is 0.
constexpr double kLargestExponent = 6000;

// A binary number with room for so many decimal digits, and enough more to round them rightly.
class Real {
 public:
  Real(const Decimal& number, int64_t digits) {
    constexpr int kGuardDigits = 30;
    // The library keeps constants for each thread.
    thread_local const std::shared_ptr<void> kCache(nullptr, [](void*) { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); });
    count_work(100 * (digits + kGuardDigits));
    const mpz_class unit = power_of_ten(number.scale());
    mpfr_init2(value_, (digits + kGuardDigits) * 10 / 3);
    mpfr_set_z(value_, number.scaled().get_mpz_t(), MPFR_RNDN);
    mpfr_div_z(value_, value_, unit.get_mpz_t(), MPFR_RNDN);
  }
  ~Real() { mpfr_clear(value_); }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;

  Real& apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
    function(value_, value_, MPFR_RNDN);
    check_interrupts();
    return *this;
  }
  Real& apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t), const Real& other) {
    function(value_, value_, other.value_, MPFR_RNDN);
    return *this;
  }
  [[nodiscard]] double estimate() const { return mpfr_get_d(value_, MPFR_RNDN); }
  // It is used up.
  [[nodiscard]] Decimal to_decimal(int scale) {
    mpfr_mul_z(value_, value_, power_of_ten(scale).get_mpz_t(), MPFR_RNDN);
    mpfr_round(value_, value_);
    mpz_class scaled;
    mpfr_get_z(scaled.get_mpz_t(), value_, MPFR_RNDN);
    return {std::move(scaled), scale};
  }

 private:
  mpfr_t value_;
};

// About the power of ten of the natural logarithm of a positive value.
int logarithm_places(const Decimal& value) {
  const Decimal distance = (value - Decimal(1)).abs();
  if (distance <= Decimal(1, 1)) return distance.is_zero() ? 0 : distance.magnitude();
  long twos = 0;
  const double fraction = mpz_get_d_2exp(&twos, value.scaled().get_mpz_t());
  const double estimate =
      std::log(fraction) + static_cast<double>(twos) * std::numbers::ln2 - value.scale() * std::numbers::ln10;
  return static_cast<int>(std::log10(std::abs(estimate)));
}

bool is_whole(const Decimal& value) { return value.rounded(0) == value; }

bool is_odd(const Decimal& value) { return is_whole(value) && mpz_odd_p(value.rounded(0).scaled().get_mpz_t()); }

// Neither is NaN, and one is infinite.
Decimal infinite_power(const Decimal& base, const Decimal& exponent) {
  Decimal one(1);
  if (exponent.is_zero() || base.abs() == one) return one;
  if ((base.abs() > one) != (exponent.sign() > 0)) return {};
  return Decimal::infinity(base.sign() < 0 && exponent.is_finite() && is_odd(exponent) ? -1 : 1);
}

// A result that lies just between two others is rounded rightly only if it is exact.
std::optional<Decimal> exact_power(const Decimal& base, int64_t exponent, int scale) {
  constexpr int64_t kMostDigits = 10'000;
  const int64_t count = std::abs(exponent);
  const auto digits = static_cast<int64_t>(mpz_sizeinbase(base.scaled().get_mpz_t(), 10));
  if (count * std::max<int64_t>(digits, base.scale()) > kMostDigits) return std::nullopt;
  mpz_class scaled;
  mpz_pow_ui(scaled.get_mpz_t(), base.scaled().get_mpz_t(), count);
  const Decimal product(std::move(scaled), base.scale() * count);
  return exponent < 0 ? Decimal(1).divided(product, scale) : product.rounded(scale);
}

Decimal finite_power(const Decimal& base, const Decimal& exponent) {
  const bool is_integer = is_whole(exponent) && exponent >= Decimal(INT32_MIN) && exponent <= Decimal(INT32_MAX);
  int scale = chosen_scale(0, is_integer ? base.scale() : 0);
  if (is_integer) {
    if (std::optional<Decimal> exact = exact_power(base, exponent.to_integer(), scale)) return *std::move(exact);
  }
  if (base.is_zero()) return Decimal(0, scale);
  const double natural = Real(base.abs(), base.scale()).apply(mpfr_log).apply(mpfr_mul, Real(exponent, 0)).estimate();
  const double places = natural / std::numbers::ln10;
  if (natural > (is_integer ? (Decimal::kMaxWholeDigits + 1) * std::numbers::ln10 : kLargestExponent))
    throw_decimal_overflow();
  if (natural < -kLargestExponent) return Decimal(0, is_integer ? scale : Decimal::kMaxChosenScale);
  if (!is_integer) scale = chosen_scale(places, std::max(base.scale(), exponent.scale()));
  const int64_t digits = scale + base.scale() + static_cast<int64_t>(std::max(places, 0.0));
  const Decimal result = Real(base.abs(), digits).apply(mpfr_pow, Real(exponent, digits)).to_decimal(scale);
  return base.sign() < 0 && is_odd(exponent) ? -result : result;
}

}  // namespace

int chosen_scale(double places, int operand_scale) {
  return std::min(std::max(Decimal::kLeastSignificantDigits - static_cast<int>(places), operand_scale),
                  Decimal::kMaxChosenScale);
}

void check_root_argument(int sign) {
  if (sign < 0) throw Error(SqlState::kInvalidArgumentForPower, "cannot take square root of a negative number");
}

void check_logarithm_argument(int sign) {
  if (sign > 0) return;
  throw Error(SqlState::kInvalidArgumentForLog, "cannot take logarithm of {}",
              sign == 0 ? "zero" : "a negative number");
}

void check_power_arguments(int base_sign, int exponent_sign, bool is_exponent_whole) {
  if (base_sign == 0 && exponent_sign < 0)
    throw Error(SqlState::kInvalidArgumentForPower, "zero raised to a negative power is undefined");
  if (base_sign < 0 && !is_exponent_whole)
    throw Error(SqlState::kInvalidArgumentForPower,
                "a negative number raised to a non-integer power yields a complex result");
}

Decimal square_root(const Decimal& value) {
  check_root_argument(value.sign());
  if (!value.is_finite()) return value;
  return square_root_to(value, chosen_scale(2 * value.leading_group().second + 1, value.scale()));
}

// One digit more, cut and not rounded, rounds it exactly.
Decimal square_root_to(const Decimal& value, int scale) {
  const int added = 2 * (scale + 1) - value.scale();
  const mpz_class unit = power_of_ten(std::abs(added));
  const mpz_class square = added < 0 ? mpz_class(value.scaled() / unit) : mpz_class(value.scaled() * unit);
  return Decimal(mpz_class(sqrt(square)), scale + 1).rounded(scale);
}

Decimal exponential(const Decimal& value) {
  if (!value.is_finite()) return value.sign() < 0 ? Decimal() : value;
  const double natural = std::clamp(Real(value, 0).estimate(), -kLargestExponent, kLargestExponent);
  if (natural == kLargestExponent) throw_decimal_overflow();
  const double places = natural / std::numbers::ln10;
  const int scale = chosen_scale(places, value.scale());
  if (natural == -kLargestExponent) return Decimal(0, scale);
  return Real(value, scale + static_cast<int64_t>(std::max(places, 0.0))).apply(mpfr_exp).to_decimal(scale);
}

Decimal natural_logarithm(const Decimal& value) {
  if (!value.is_nan()) check_logarithm_argument(value.sign());
  if (!value.is_finite()) return value;
  const int scale = chosen_scale(logarithm_places(value), value.scale());
  return Real(value, scale).apply(mpfr_log).to_decimal(scale);
}

Decimal logarithm(const Decimal& base, const Decimal& value) {
  if (base.is_nan() || value.is_nan()) return Decimal(Kind::kNaN);
  check_logarithm_argument(std::min(base.sign(), value.sign()));
  if (!base.is_finite()) return Decimal(value.is_finite() ? Kind::kFinite : Kind::kNaN);
  if (!value.is_finite()) return value;
  if (base == Decimal(1)) throw Error(SqlState::kDivisionByZero, "division by zero");
  const int scale =
      chosen_scale(logarithm_places(value) - logarithm_places(base), std::max(base.scale(), value.scale()));
  // A base near 1 has a small logarithm, which makes the result large and must itself have as many digits.
  const int64_t digits = scale + 2 * base.scale() + value.scale();
  return Real(value, digits).apply(mpfr_log).apply(mpfr_div, Real(base, digits).apply(mpfr_log)).to_decimal(scale);
}

Decimal power(const Decimal& base, const Decimal& exponent) {
  if (base.is_nan() || exponent.is_nan())
    return exponent.is_zero() || base == Decimal(1) ? Decimal(1) : Decimal(Kind::kNaN);
  check_power_arguments(base.sign(), exponent.sign(), is_whole(exponent));
  return base.is_finite() && exponent.is_finite() ? finite_power(base, exponent) : infinite_power(base, exponent);
}

}  // namespace tenon::decimal
