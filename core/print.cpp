#include "core/print.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/decimal.h"
#include "core/interrupts.h"

namespace tenon {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

// Room for any 64-bit integer or any float.
using Digits = std::array<char, 32>;

template <typename... Args>
std::string_view print_into(Digits& buffer, Args... args) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), args...).ptr};
}

template <typename T>
void append_floating(std::string& out, T value) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
    return;
  }
  // Between these, the shortest digits have an exponent from -4 to one less than the type's decimal precision.
  const auto upper = static_cast<T>(kPowersOfTen[std::numeric_limits<T>::digits10]);
  const bool plain = value == 0 || (std::abs(value) >= static_cast<T>(1e-4) && std::abs(value) < upper);
  Digits buffer;
  out += print_into(buffer, value, plain ? std::chars_format::fixed : std::chars_format::scientific);
}

}  // namespace

void append_integer(std::string& out, int64_t value) {
  Digits buffer;
  out += print_into(buffer, value);
}

void append_padded(std::string& out, uint64_t value, size_t width) {
  Digits buffer;
  const std::string_view digits = print_into(buffer, value);
  if (digits.size() < width) out.append(width - digits.size(), '0');
  out += digits;
}

void append_float(std::string& out, float value) { append_floating(out, value); }

void append_float(std::string& out, double value) { append_floating(out, value); }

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

void append_bytea(std::string& out, std::string_view bytes) {
  out += "\\x";
  for (const unsigned char byte : bytes) {
    count_work();
    out += kHexDigits[byte >> 4];
    out += kHexDigits[byte & 15];
  }
}

void append_uuid(std::string& out, Int128 value) {
  const UInt128 bits = static_cast<UInt128>(value) ^ (UInt128{1} << 127);
  for (int digit = 0; digit < 32; ++digit) {
    if (digit == 8 || digit == 12 || digit == 16 || digit == 20) out += '-';
    out += kHexDigits[static_cast<size_t>(bits >> (124 - 4 * digit)) & 15];
  }
}

}  // namespace tenon
