// Checks JSON and finds the ends of its values. Beside RFC 8259 it takes what people and Python write: comments, a
// comma before a closing bracket, NaN and Infinity.
//
// simdjson takes none of those, and stops a whole buffer at its first bad record.
#pragma once

#include <array>
#include <string>

#include "core/byte_lane.h"
#include "formats/text/fast_values.h"

namespace tenon::connectors::json {

inline constexpr int kMostDepth = 100;

// Each is a bit, so that a key can note which it has had.
enum ValueClass : uint8_t {
  kNull = 1,
  kWhole = 2,
  kFraction = 4,
  kOddNumber = 8,  // one that a double or a bigint may not hold as it is
  kString = 16,
  kBoolean = 32,
  kNested = 64,
};

// Each step returns where it ends, or null for a fault. Line breaks follow the text, and some can be read.
class Walker {
 public:
  Walker(const char* end, bool stays_in_line) : end_(end), stays_in_line_(stays_in_line) {}

  // Blanks and comments.
  [[gnu::always_inline]] const char* skip_gap(const char* at) {
    return kStartsGap[static_cast<uint8_t>(*at)] ? skip_long_gap(at) : at;
  }

  [[gnu::always_inline]] const char* skip_string(const char* at) {
    const auto stops_in = [](ByteLane bytes) { return bits_of((bytes == '"') | (bytes == '\\') | (bytes < ' ')); };
    for (++at;;) {
      const uint32_t stops = stops_in(lane_at(at)) | stops_in(lane_at(at + kLaneBytes)) << kLaneBytes;
      if (stops == 0) {
        at += 2 * kLaneBytes;
        continue;
      }
      at += std::countr_zero(stops);
      if (*at == '"') [[likely]]
        return at + 1;
      if ((at = skip_escape(at)) == nullptr) return nullptr;
    }
  }

  [[gnu::always_inline]] const char* skip_value(const char* at, int depth, ValueClass& found) {
    if (*at == '"') return found = kString, skip_string(at);
    if (is_digit(*at) || (*at == '-' && is_digit(at[1]))) return skip_number(at, depth, found);
    if (*at == '{' || *at == '[') return found = kNested, skip_nested(at, depth + 1);
    if (std::memcmp(at, "null", 4) == 0) return found = kNull, at + 4;
    // Which of the two it is would be a hard branch to foresee.
    const size_t has_f = *at == 'f' ? 1 : 0;
    if (std::memcmp(at + has_f, &"truealse"[4 * has_f], 4) == 0) return found = kBoolean, at + 4 + has_f;
    return found = kOddNumber, skip_not_finite(at);
  }

  [[gnu::cold]] const char* fail(const char* at, const char* why) {
    fault_at = at;
    fault = why;
    return nullptr;
  }

  const char* fault = nullptr;
  const char* fault_at = nullptr;
  bool has_loose_nesting = false;  // a nested value is not as compacted() gives it

 private:
  static constexpr auto kStartsGap = [] {
    std::array<bool, 256> starts{};
    for (const char c : std::string_view(" \t\r\n/#")) starts[static_cast<uint8_t>(c)] = true;
    return starts;
  }();

  [[gnu::always_inline]] static const char* skip_digits(const char* at) {
    uint64_t others = 0;
    while ((others = text::fast::non_digits(text::fast::load_digits(at))) == 0) at += 8;
    return at + std::countr_zero(others) / 8;
  }

  [[gnu::always_inline]] const char* skip_number(const char* at, int depth, ValueClass& found) {
    constexpr ptrdiff_t kExactDigits = 15;
    const char* digits = at + (*at == '-' ? 1 : 0);
    at = skip_digits(digits);
    const bool has_leading_zero = *digits == '0' && at - digits > 1;
    if (has_leading_zero && depth > 1) return fail(digits, "a number starts with 0");
    const bool is_odd = has_leading_zero || at - digits > kExactDigits;
    found = is_odd ? kOddNumber : kWhole;
    if (*at == '.') {
      if (!is_digit(at[1])) return fail(at, "a digit must follow the point");
      at = skip_digits(at + 1);
      found = is_odd ? kOddNumber : kFraction;
    }
    if ((*at | 0x20) != 'e') [[likely]]
      return at;
    found = kOddNumber;
    at += at[1] == '+' || at[1] == '-' ? 2 : 1;
    return is_digit(*at) ? skip_digits(at) : fail(at, "an exponent lacks its digits");
  }

  const char* skip_long_gap(const char* at);
  const char* skip_inner_gap(const char* at);
  const char* skip_escape(const char* at);
  const char* skip_nested(const char* at, int depth);
  const char* skip_not_finite(const char* at);

  const char* end_;
  bool stays_in_line_;
};

// A value that a Walker has passed, as strict JSON without blanks. NaN and the infinities become strings.
void append_compacted(std::string& out, std::string_view value);

}  // namespace tenon::connectors::json
