#include "odbc_driver/number.h"

#include <cmath>

#include "core/parse.h"
#include "core/print.h"
#include "odbc_driver/odbc.h"
#include "types/numbers/scaled.h"
#include "vector/cast.h"

namespace tenon::odbc {

void throw_out_of_range() {
  throw Error(SqlState::kNumericValueOutOfRange, "the value is out of range for the type that it is bound to")
      .hint("Bind it to a wider type.");
}

Number Number::of_text(std::string_view text) {
  if (split_number(text)) {
    if (const std::optional<Value> exact = parse_exact_numeric(text)) {
      const bool narrow = exact->type().storage() == Storage::kInt64;
      return {narrow ? exact->get<int64_t>() : exact->get<Int128>(), exact->type().scale};
    }
  }
  double value = 0;
  const Parsed parsed = parse_float(text, value);
  if (parsed == Parsed::kOutOfRange) throw_out_of_range();
  if (parsed != Parsed::kOk) throw Error(kBadCastText, "the text is not a number");
  return {.approximate = value};
}

double Number::to_double() const { return approximate ? *approximate : scaled_to_double(scaled, scale); }

bool Number::truncate(int to_scale, Int128& result) const {
  if (approximate && to_scale == 0) {
    if (!(std::abs(*approximate) < 1e38)) throw_out_of_range();
    result = static_cast<Int128>(*approximate);
    return std::trunc(*approximate) == *approximate;
  }
  if (approximate) {
    // By its shortest digits, so that 0.1 is one tenth.
    std::string digits;
    append_float(digits, *approximate);
    const Number exact = of_text(digits);
    if (!exact.approximate) return exact.truncate(to_scale, result);
    if (!(std::abs(*approximate) < 1)) throw_out_of_range();
    result = static_cast<Int128>(*approximate * std::pow(10.0, to_scale));
    return false;
  }
  if (to_scale >= scale) {
    if (__builtin_mul_overflow(scaled, kPowersOfTen[to_scale - scale], &result)) throw_out_of_range();
    return true;
  }
  if (scale - to_scale > Type::kMaxPrecision) {
    result = 0;
    return scaled == 0;
  }
  result = scaled / kPowersOfTen[scale - to_scale];
  return scaled % kPowersOfTen[scale - to_scale] == 0;
}

}  // namespace tenon::odbc
