#include "types/numbers/scaled.h"

#include "core/error.h"
#include "core/parse.h"
#include "core/print.h"

namespace tenon {

void throw_numeric_overflow() {
  throw Error(SqlState::kNumericValueOutOfRange, "numeric field overflow")
      .detail("A number of a fixed scale holds at most {} digits.", Type::kMaxPrecision)
      .hint("Cast an operand to a wider type, such as numeric(100, 20).");
}

Int128 divide_rounding(Int128 dividend, Int128 divisor) {
  const Int128 quotient = dividend / divisor;
  const Int128 rest = std::abs(dividend - quotient * divisor);
  return rest < std::abs(divisor) - rest ? quotient : quotient + ((dividend < 0) == (divisor < 0) ? 1 : -1);
}

Int128 rescale(Int128 scaled, int from_scale, int to_scale) {
  const int added = to_scale - from_scale;
  if (scaled == 0 || added < -Type::kMaxPrecision) return 0;
  if (added < 0) return divide_rounding(scaled, kPowersOfTen[-added]);
  if (added > Type::kMaxPrecision || !fits_precision(scaled, Type::kMaxPrecision - added)) throw_numeric_overflow();
  return scaled * kPowersOfTen[added];
}

void throw_out_of_range(const Type& type) {
  if (!type.is_numeric()) throw Error(SqlState::kNumericValueOutOfRange, "{} out of range", type.base_name());
  const auto [precision, scale] = numeric_bounds(type);
  throw Error(SqlState::kNumericValueOutOfRange, "numeric field overflow")
      .detail("A field with precision {}, scale {} must round to an absolute value less than {}.", precision, scale,
              precision != scale ? fmt::format("10^{}", precision - scale) : "1");
}

Parsed parse_numeric(std::string_view text, const Type& type, Int128& scaled) {
  const std::optional<NumberText> number = split_number(text);
  if (!number) {
    double special = 0;
    return parse_float(text, special) == Parsed::kOk ? Parsed::kUnsupported : Parsed::kBadSyntax;
  }
  const auto whole = static_cast<int64_t>(number->whole.size());
  const int64_t written = whole + static_cast<int64_t>(number->fraction.size());
  const auto digit = [&](int64_t i) {
    if (i < 0 || i >= written) return 0;
    return (i < whole ? number->whole[i] : number->fraction[i - whole]) - '0';
  };
  const int64_t kept = whole + number->exponent + type.scale;
  scaled = 0;
  for (int64_t i = 0; i < kept && (i < written || scaled != 0); count_turn(i++)) {
    if (scaled >= kPowersOfTen[Type::kMaxPrecision - 1]) return Parsed::kOutOfRange;
    scaled = scaled * 10 + digit(i);
  }
  if (digit(kept) >= 5) ++scaled;
  if (number->negative) scaled = -scaled;
  return fits_precision(scaled, type.precision) ? Parsed::kOk : Parsed::kOutOfRange;
}

void append_numeric(std::string& out, Int128 scaled, int scale) {
  constexpr int kLowDigits = 19;
  if (scaled < 0) out += '-';
  const UInt128 magnitude = scaled < 0 ? -static_cast<UInt128>(scaled) : scaled;
  const auto split = static_cast<UInt128>(kPowersOfTen[kLowDigits]);
  if (magnitude < split) {
    append_padded(out, static_cast<uint64_t>(magnitude), scale + 1);
  } else {
    append_padded(out, static_cast<uint64_t>(magnitude / split), std::max(scale + 1 - kLowDigits, 0));
    append_padded(out, static_cast<uint64_t>(magnitude % split), kLowDigits);
  }
  if (scale > 0) out.insert(out.end() - scale, '.');
}

double scaled_to_double(Int128 scaled, int scale) {
  // Where both operands are exact doubles, the division rounds once.
  constexpr Int128 kExactIntegers = Int128{1} << 53;
  if (scaled < kExactIntegers && scaled > -kExactIntegers && scale <= Type::kMaxInt64Precision) {
    return static_cast<double>(static_cast<int64_t>(scaled)) /
           static_cast<double>(static_cast<int64_t>(kPowersOfTen[scale]));
  }
  std::string text;
  append_numeric(text, scaled, scale);
  double value = 0;
  TENON_CHECK(parse_float(text, value) == Parsed::kOk);
  return value;
}

}  // namespace tenon
