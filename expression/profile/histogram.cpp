#include "expression/profile/histogram.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "vector/cast.h"

namespace tenon::expression {
namespace {

constexpr int kLeastExponent = -290;
constexpr int64_t kMostBars = 12;
// From a microsecond by way of a second, a minute and an hour to a day.
constexpr std::array<int64_t, 12> kClockSteps{10, 10, 10, 10, 10, 10, 10, 6, 10, 6, 6, 4};

int64_t bin_of(int64_t value, int64_t width) { return value / width - (value % width < 0 ? 1 : 0); }

int64_t character_count(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

Histogram::Histogram(Type type) : type_(type) {
  if (type.is_float() || (type.is_number() && type.storage() == Storage::kInt128)) {
    scale_ = Scale::kFloat;
  } else if (type.is_number() || type.is_string() || type.id == TypeId::kDate) {
    scale_ = Scale::kInteger;
  } else if (type.id == TypeId::kTime || type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
    scale_ = Scale::kClock;
  }
}

void Histogram::add(const Vector& values) {
  if (scale_ == Scale::kNone) return;
  if (scale_ == Scale::kFloat) {
    const Vector doubles = cast(values, TypeId::kDouble);
    std::array<double, kBatchRows> finite;
    const double* first = doubles.data<double>();
    auto* end = std::copy_if(first, first + values.size(), finite.begin(), [](double x) { return std::isfinite(x); });
    if (end != finite.begin()) add_floats({finite.begin(), end});
    return;
  }
  std::array<int64_t, kBatchRows> numbers;
  visit_storage(type_, [&]<typename T>() {
    for (size_t row = 0; row < values.size(); ++row) {
      if constexpr (std::is_same_v<T, Text>) numbers[row] = character_count(values.data<Text>()[row].view());
      if constexpr (std::is_integral_v<T>) numbers[row] = static_cast<int64_t>(values.data<T>()[row]);
    }
  });
  add_integers(std::span(numbers).first(values.size()));
}

void Histogram::add_integers(std::span<const int64_t> values) {
  const auto [least, most] = std::ranges::minmax(values);
  while (!has_room(bin_of(least, width_), bin_of(most, width_))) widen_bins();
  take_in(bin_of(least, width_), bin_of(most, width_));
  const int64_t width = width_;
  for (const int64_t value : values) ++counts_[(width == 1 ? value : bin_of(value, width)) & (kBins - 1)];
}

void Histogram::add_floats(std::span<const double> values) {
  // 0.57 is stored as a little less, and still belongs above that bound.
  const double tolerance = type_.id == TypeId::kReal ? 1.2e-7 : 1e-15;
  double factor = 0;
  const auto bin = [&](double value) {
    return static_cast<int64_t>(std::floor(value * factor + std::abs(value * factor) * tolerance));
  };
  const auto [least, most] = std::ranges::minmax(values);
  for (;; widen_bins()) {
    factor = std::pow(10.0, -(kLeastExponent + level_));
    if (std::max(-least, most) * factor * tolerance < 1e-3 && has_room(bin(least), bin(most))) break;
  }
  take_in(bin(least), bin(most));
  for (const double value : values) ++counts_[bin(value) & (kBins - 1)];
}

bool Histogram::has_room(int64_t first, int64_t last) const {
  return Int128{is_empty_ ? last : std::max(last, last_)} - (is_empty_ ? first : std::min(first, first_)) < kBins;
}

void Histogram::take_in(int64_t first, int64_t last) {
  first_ = is_empty_ ? first : std::min(first, first_);
  last_ = is_empty_ ? last : std::max(last, last_);
  is_empty_ = false;
}

void Histogram::widen_bins() {
  const int64_t step = scale_ == Scale::kClock && std::cmp_less(level_, kClockSteps.size()) ? kClockSteps[level_] : 10;
  ++level_;
  if (scale_ != Scale::kFloat) width_ *= step;
  if (is_empty_) return;
  const std::array<uint64_t, kBins> narrow = std::exchange(counts_, {});
  for (int64_t i = 0; i <= last_ - first_; ++i)
    counts_[bin_of(first_ + i, step) & (kBins - 1)] += narrow[(first_ + i) & (kBins - 1)];
  first_ = bin_of(first_, step);
  last_ = bin_of(last_, step);
}

void Histogram::merge(const Histogram& other) {
  if (other.is_empty_) return;
  Histogram theirs = other;
  while (level_ != theirs.level_ || !has_room(theirs.first_, theirs.last_))
    (level_ <= theirs.level_ ? *this : theirs).widen_bins();
  take_in(theirs.first_, theirs.last_);
  for (int64_t i = 0; i < kBins; ++i) counts_[i] += theirs.counts_[i];
}

std::string Histogram::bound_text(int64_t bin, const TimeZone& zone) const {
  if (scale_ == Scale::kFloat) {
    const std::string exact = fmt::format("{}e{}", bin, kLeastExponent + level_);
    return to_text(Value::double_precision(std::strtod(exact.c_str(), nullptr)));
  }
  const Int128 bound = Int128{bin} * width_;
  if (scale_ == Scale::kClock) return to_text(Value::of(type_, static_cast<int64_t>(bound)), zone);
  if (type_.id == TypeId::kDate) return to_text(Value::of(type_, static_cast<int32_t>(bound)));
  return to_text(Value::numeric(Type::numeric(Type::kMaxPrecision, type_.scale), bound));
}

std::vector<Histogram::Bar> Histogram::bars(const TimeZone& zone) const {
  if (is_empty_) return {};
  constexpr std::array<int64_t, 7> kDecimalSizes{1, 2, 5, 10, 20, 50, 100};
  constexpr std::array<int64_t, 7> kClockSizes{1, 2, 6, 12, 30, 60, 120};
  const int64_t size = *std::ranges::find_if(scale_ == Scale::kClock ? kClockSizes : kDecimalSizes, [&](int64_t bins) {
    return bin_of(last_, bins) - bin_of(first_, bins) < kMostBars;
  });
  const int64_t first_bar = bin_of(first_, size);
  std::vector<Bar> bars(bin_of(last_, size) - first_bar + 1);
  for (int64_t i = 0; i <= last_ - first_; ++i)
    bars[bin_of(first_ + i, size) - first_bar].count += counts_[(first_ + i) & (kBins - 1)];
  for (size_t i = 0; i < bars.size(); ++i) {
    const Int128 bin = (Int128{first_bar} + i) * size;
    bars[i].from = bound_text(static_cast<int64_t>(std::max<Int128>(bin, INT64_MIN)), zone);
  }
  return bars;
}

}  // namespace tenon::expression
