#include "types/numbers/numeric_groups.h"

#include "core/print.h"
#include "types/numbers/scaled.h"

namespace tenon {
namespace {

constexpr int kGroupDigits = 4;
constexpr uint16_t kGroupBase = 10'000;
constexpr uint16_t kNegativeSign = 0x4000;
constexpr uint16_t kLargestScale = 0x3FFF;
constexpr std::array<std::pair<std::string_view, uint16_t>, 3> kSpecialSigns{
    {{"NaN", 0xC000}, {"Infinity", 0xD000}, {"-Infinity", 0xF000}}};

}  // namespace

void append_numeric_groups(std::string& out, Int128 scaled, int scale) {
  constexpr Int128 kMostOfSmall = 10'000'000'000'000'000;
  if (scaled >= kMostOfSmall || scaled <= -kMostOfSmall) {
    std::string text;
    append_numeric(text, scaled, scale);
    return append_numeric_groups(out, text);
  }
  int last = -(scale + kGroupDigits - 1) / kGroupDigits;
  auto rest = static_cast<uint64_t>(scaled < 0 ? -scaled : scaled);
  for (int digits = scale; digits < -last * kGroupDigits; ++digits) rest *= 10;
  for (; rest != 0 && rest % kGroupBase == 0; rest /= kGroupBase) ++last;
  // It is filled from its end.
  std::array<uint16_t, 9> words{};
  auto* first = words.end();
  for (; rest != 0; rest /= kGroupBase) *--first = __builtin_bswap16(rest % kGroupBase);
  const auto count = static_cast<int>(words.end() - first);
  for (const int word : {scale, scaled < 0 ? kNegativeSign : 0, count == 0 ? 0 : last + count - 1, count})
    *--first = __builtin_bswap16(word);
  out.append(reinterpret_cast<const char*>(first), (words.end() - first) * sizeof(uint16_t));
}

void append_numeric_groups(std::string& out, std::string_view text) {
  const std::optional<NumberText> split = split_number(text);
  const NumberText number = split.value_or(NumberText());
  const auto whole = static_cast<int>(number.whole.size());
  // Group 0 ends at the point.
  const auto group = [&](int weight) {
    uint16_t value = 0;
    for (int i = whole - kGroupDigits * (weight + 1), end = i + kGroupDigits; i < end; ++i) {
      const bool is_written = i >= 0 && i < whole + std::ssize(number.fraction);
      value = value * 10 + (is_written ? (i < whole ? number.whole[i] : number.fraction[i - whole]) - '0' : 0);
    }
    return value;
  };
  int first = (whole - 1) / kGroupDigits;
  int last = -static_cast<int>((number.fraction.size() + kGroupDigits - 1) / kGroupDigits);
  while (first >= last && group(first) == 0) --first;
  while (last <= first && group(last) == 0) ++last;
  put_big_endian<uint16_t>(out, first - last + 1);
  put_big_endian<int16_t>(out, first < last ? 0 : first);
  put_big_endian<uint16_t>(
      out, split ? (number.negative ? kNegativeSign : 0)
                 : std::ranges::find(kSpecialSigns, text, [](auto& sign) { return sign.first; })->second);
  put_big_endian<uint16_t>(out, number.fraction.size());
  for (int weight = first; weight >= last; --weight) put_big_endian(out, group(weight));
}

NumericGroups::NumericGroups(BinaryInput& input)
    : count_(input.number<uint16_t>()),
      weight_(input.number<int16_t>()),
      sign_(input.number<uint16_t>()),
      scale_(input.number<uint16_t>()),
      groups_(input.take(count_ * sizeof(uint16_t))) {
  BinaryInput::require(scale_ <= kLargestScale);
  for (BinaryInput groups(groups_); groups.left() > 0;) BinaryInput::require(groups.number<uint16_t>() < kGroupBase);
}

bool NumericGroups::is_finite() const { return sign_ == 0 || sign_ == kNegativeSign; }

std::optional<Int128> NumericGroups::scaled(int scale) const {
  Int128 scaled = 0;
  BinaryInput groups(groups_);
  for (int power = kGroupDigits * weight_ + scale; groups.left() > 0; power -= kGroupDigits) {
    const int group = groups.number<uint16_t>();
    if (group == 0) continue;
    if (power >= 0) {
      if (power >= Type::kMaxPrecision || !fits_precision(group, Type::kMaxPrecision - power)) return std::nullopt;
      scaled += group * kPowersOfTen[power];
    } else {
      const auto unit = static_cast<int>(kPowersOfTen[std::min(-power, kGroupDigits)]);
      if (group % unit != 0) return std::nullopt;
      scaled += group / unit;
    }
  }
  return sign_ == kNegativeSign ? -scaled : scaled;
}

std::string NumericGroups::text() const {
  for (const auto& [name, sign] : kSpecialSigns) {
    if (sign == sign_) return std::string(name);
  }
  BinaryInput::require(is_finite());
  std::string digits;
  for (BinaryInput groups(groups_); groups.left() > 0;) append_padded(digits, groups.number<uint16_t>(), kGroupDigits);
  const int whole_digits = (weight_ + 1) * kGroupDigits;
  if (whole_digits < 0) digits.insert(0, -whole_digits, '0');
  digits.resize(std::max(whole_digits, 0) + scale_, '0');
  if (scale_ > 0) digits.insert(digits.size() - scale_, ".");
  return (sign_ == 0 ? "0" : "-0") + digits;
}

}  // namespace tenon
