#include "core/print.h"

#include <array>
#include <charconv>
#include <cmath>

namespace tenon {
namespace {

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
  const auto upper = static_cast<T>(std::is_same_v<T, float> ? 1e6 : 1e15);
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

}  // namespace tenon
