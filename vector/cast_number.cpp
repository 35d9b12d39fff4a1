// Casts among the integers, NUMERIC and the floats. An integer is a NUMERIC of scale 0 with other bounds.
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/parse.h"
#include "core/print.h"
#include "types/decimal/small.h"
#include "types/numbers/scaled.h"
#include "vector/cast_parts.h"

namespace tenon::cast_parts {
namespace {

template <typename Visitor>
Vector visit_exact(Type type, Visitor visitor) {
  switch (type.storage()) {
    case Storage::kInt16: return visitor.template operator()<int16_t>();
    case Storage::kInt32: return visitor.template operator()<int32_t>();
    case Storage::kInt64: return visitor.template operator()<int64_t>();
    default: return visitor.template operator()<Int128>();
  }
}

template <typename Visitor>
Vector visit_float(Type type, Visitor visitor) {
  return type.id == TypeId::kReal ? visitor.template operator()<float>() : visitor.template operator()<double>();
}

// Of the stored integer.
struct Bounds {
  Int128 least;
  Int128 most;
};

Bounds bounds_of(Type type) {
  if (type.id == TypeId::kNumeric) return {1 - kPowersOfTen[type.precision], kPowersOfTen[type.precision] - 1};
  const Int128 half = Int128{1} << (type.width() * 8 - 1);
  return {-half, half - 1};
}

template <typename From, typename To>
Vector scale_up(const Vector& input, Type to) {
  const Int128 wide_factor = kPowersOfTen[to.scale - input.type().scale];
  const Bounds source = bounds_of(input.type());
  const Bounds target = bounds_of(to);
  const auto least = static_cast<From>(std::max(source.least, target.least / wide_factor));
  const auto most = static_cast<From>(std::min(source.most, target.most / wide_factor));
  const auto factor = static_cast<To>(wide_factor);
  if (least == source.least && most == source.most) {
    if (std::is_same_v<From, To> && factor == 1) return input.retyped(to);
    return converted<From, To>(input, to, [=](From value) { return static_cast<To>(value) * factor; });
  }
  bool outside = false;
  Vector result = converted<From, To>(input, to, [&](From value) {
    const bool fits = value >= least && value <= most;
    outside |= !fits;
    return static_cast<To>(fits ? value : 0) * factor;
  });
  if (outside) throw_out_of_range(to);
  return result;
}

template <typename From, typename To>
Vector scale_down(const Vector& input, Type to) {
  const auto divisor = static_cast<From>(kPowersOfTen[input.type().scale - to.scale]);
  const Bounds target = bounds_of(to);
  return converted<From, To>(input, to, [&](From value) {
    const From rounded = (value + (value < 0 ? -divisor : divisor) / 2) / divisor;
    if (rounded < target.least || rounded > target.most) throw_out_of_range(to);
    return rounded;
  });
}

template <typename From, typename To>
Vector exact_to_float(const Vector& input, Type to) {
  const int scale = input.type().scale;
  if (scale == 0) return converted<From, To>(input, to, [](From value) { return value; });
  // Where both operands are exact, the division rounds once.
  constexpr int64_t kExactIntegers = int64_t{1} << std::numeric_limits<To>::digits;
  const bool exact_divisor = scale <= (std::is_same_v<To, float> ? 10 : 22);
  const auto divisor = static_cast<To>(kPowersOfTen[scale]);
  std::string text;
  return converted<From, To>(input, to, [&](Int128 scaled) {
    if (exact_divisor && scaled < kExactIntegers && scaled > -kExactIntegers) {
      return static_cast<To>(static_cast<int64_t>(scaled)) / divisor;
    }
    text.clear();
    append_numeric(text, scaled, scale);
    To value = 0;
    TENON_CHECK(parse_float(text, value) == Parsed::kOk);
    return value;
  });
}

template <typename From, typename To>
Vector float_to_integer(const Vector& input, Type to) {
  const auto least = static_cast<From>(bounds_of(to).least);
  return converted<From, To>(input, to, [&](From value) {
    const From rounded = std::rint(value);
    if (!(rounded >= least && rounded < -least)) throw_out_of_range(to);
    return rounded;
  });
}

// Through the digits that the float is sure of, so that 0.1 is 0.1 and not its binary neighbour.
template <typename From, typename To>
Vector float_to_numeric(const Vector& input, Type to) {
  // Below this, those digits reach to a hundredth of the last one that is kept.
  const double most_units =
      static_cast<double>(std::min(kPowersOfTen[std::numeric_limits<From>::digits10 - 2], bounds_of(to).most));
  return converted<From, To>(input, to, [&, unit = static_cast<double>(kPowersOfTen[to.scale])](From value) -> Int128 {
    const double units = value * unit;
    if (std::abs(units) < most_units && std::abs(units - std::rint(units)) < 0.48) return std::llrint(units);
    if (!std::isfinite(value)) throw not_supported("NaN or infinity as a NUMERIC");
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::scientific,
                                    std::numeric_limits<From>::digits10 - 1)
                          .ptr;
    Int128 scaled = 0;
    if (parse_numeric({digits.data(), end}, to, scaled) != Parsed::kOk) throw_out_of_range(to);
    return scaled;
  });
}

float to_real(double value) {
  const auto narrow = static_cast<float>(value);
  if ((std::isinf(narrow) && !std::isinf(value)) || (narrow == 0 && value != 0)) {
    throw Error(SqlState::kNumericValueOutOfRange, "value out of range: {}", narrow == 0 ? "underflow" : "overflow");
  }
  return narrow;
}

}  // namespace

std::optional<Vector> with_small_decimals(const Vector& input, const Type& to) {
  const Type& from = input.type();
  bool are_small = true;
  Vector result;
  if (to == TypeId::kPlainNumeric && from.is_number() && !from.is_float()) {
    result = visit_exact(from, [&]<typename From>() {
      return converted<From, Text>(input, to, [&, scale = from.scale](From scaled) {
        are_small &= SmallDecimal::fits(Int128{scaled});
        return SmallDecimal{static_cast<int64_t>(scaled), scale}.text();
      });
    });
  } else if (from.id == TypeId::kPlainNumeric && to.id == TypeId::kDouble) {
    result = converted<Text, double>(input, to, [&](const Text& stored) {
      const SmallDecimal small = SmallDecimal::of(stored);
      are_small &= SmallDecimal::is_in(stored) && small.scale <= Type::kMaxPrecision;
      return are_small ? scaled_to_double(small.scaled, small.scale) : 0;
    });
  } else {
    are_small = false;
  }
  return are_small ? std::optional(std::move(result)) : std::nullopt;
}

Vector between_numbers(const Vector& input, Type to) {
  const Type from = input.type();
  if (from.id == TypeId::kDouble && to.id == TypeId::kReal) return converted<double, float>(input, to, to_real);
  if (from.is_float() && to.is_float()) return converted<float, double>(input, to, [](float value) { return value; });
  if (from.is_float()) {
    return visit_float(from, [&]<typename From>() {
      return visit_exact(to, [&]<typename To>() {
        return to.is_integer() ? float_to_integer<From, To>(input, to) : float_to_numeric<From, To>(input, to);
      });
    });
  }
  return visit_exact(from, [&]<typename From>() {
    if (to.is_float()) return visit_float(to, [&]<typename To>() { return exact_to_float<From, To>(input, to); });
    return visit_exact(to, [&]<typename To>() {
      return to.scale >= from.scale ? scale_up<From, To>(input, to) : scale_down<From, To>(input, to);
    });
  });
}

}  // namespace tenon::cast_parts
