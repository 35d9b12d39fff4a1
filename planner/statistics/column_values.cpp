#include "planner/statistics/column_values.h"

#include <bit>
#include <cmath>

#include <utility>
#include "source/value_range.h"
#include "vector/hash.h"

namespace tenon::planner {

double Span::share_within(const Span& other, double unit) const {
  const double shared = std::min(greatest, other.greatest) - std::max(least, other.least) + unit;
  const double whole = greatest - least + unit;
  return whole > 0 ? std::clamp(shared / whole, 0.0, 1.0) : other.holds(least) ? 1 : 0;
}

std::optional<double> place_of(const Value& value) {
  const Type& type = value.type();
  const bool is_time = type.id == TypeId::kDate || type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
  if (value.is_null() || !(type.is_number() || is_time)) return std::nullopt;
  const double place = visit_storage(type, [&]<typename T>() {
    if constexpr (std::is_class_v<T>) {
      return 0.0;
    } else {
      return static_cast<double>(value.get<T>()) / (type.id == TypeId::kNumeric ? std::pow(10, type.scale) : 1);
    }
  });
  return std::isfinite(place) ? std::optional(place) : std::nullopt;
}

std::vector<uint64_t> sorted_runs(const Vector& values) {
  std::vector<uint64_t> hashes(values.size());
  if (hashes.empty()) return hashes;
  hash_rows({&values, 1}, hashes.size(), hashes.data());
  size_t kept = 0;
  for (size_t row = 0; row < hashes.size(); ++row) {
    if (!values.is_null(row) && (kept == 0 || hashes[kept - 1] != hashes[row])) hashes[kept++] = hashes[row];
  }
  hashes.resize(kept);
  std::ranges::sort(hashes);
  return hashes;
}

// Haas and Stokes's estimator misses the long tail behind a few very frequent values, and Shlosser's overrates it.
double distinct_from_sample(const Vector& sample, double rows) {
  const std::vector<uint64_t> hashes = sorted_runs(sample);
  double distinct = 0;
  double seen_once = 0;
  double most_often = 0;
  for (auto first = hashes.begin(); first != hashes.end(); ++distinct) {
    const auto end = std::find_if(first, hashes.end(), [&](uint64_t hash) { return hash != *first; });
    seen_once += end - first == 1 ? 1 : 0;
    most_often = std::max(most_often, static_cast<double>(end - std::exchange(first, end)));
  }
  if (distinct <= 1) return 1;
  const auto runs = static_cast<double>(hashes.size());
  const double sampled_share = std::min(static_cast<double>(sample.size()) / rows, 1.0);
  const double even = runs * distinct / (runs - seen_once + seen_once * sampled_share);
  const bool has_long_tail = 4 * seen_once > runs && most_often > 8 + 4 * runs / even;
  return has_long_tail ? std::sqrt(even * (distinct + seen_once * distinct / runs * (1 / sampled_share - 1))) : even;
}

const connectors::ColumnSummary& ColumnValues::summary() {
  return summary_ ? *summary_ : summary_.emplace(table_->summary(column_));
}

const Vector& ColumnValues::sample() { return sample_ ? *sample_ : sample_.emplace(table_->sample(column_)); }

double ColumnValues::distinct() {
  if (distinct_) return *distinct_;
  const connectors::DistinctBounds bounds = table_->distinct_values(column_);
  const bool is_key = table_->describe().primary_key == std::vector{column_};
  const bool is_known = bounds.least >= bounds.most || is_key;
  const double guess = is_known || sample().size() == 0 ? rows() : distinct_from_sample(sample(), rows());
  return distinct_.emplace(std::max(std::min(std::max(guess, bounds.least), bounds.most), 1.0));
}

double ColumnValues::null_share() {
  if (summary().nulls) return std::min(*summary().nulls / rows(), 1.0);
  if (!table_->describe().columns[column_].nullable || sample().nulls() == nullptr) return 0;
  const uint8_t* nulls = sample().nulls();
  return static_cast<double>(std::count(nulls, nulls + sample().size(), 1)) / static_cast<double>(sample().size() + 1);
}

std::optional<Span> ColumnValues::span() {
  if (span_) return *span_;
  std::optional<std::pair<Value, Value>> bounds;
  bool is_sampled = false;
  if (summary().least && summary().greatest) {
    bounds.emplace(*summary().least, *summary().greatest);
  } else if (table_->describe().columns[column_].type.storage() != Storage::kText && sample().size() > 0) {
    bounds = connectors::bounds_of(sample());
    is_sampled = true;
  }
  const std::optional<double> least = bounds ? place_of(bounds->first) : std::nullopt;
  const std::optional<double> greatest = bounds ? place_of(bounds->second) : std::nullopt;
  if (!least || !greatest) return span_.emplace(std::nullopt);
  // Some tables give only their first rows. If they are in order, these span too little to hold the column's values.
  const bool is_only_start = is_sampled && unit() > 0 && place_of(sample().value(0)) == least &&
                             distinct() > 4 * (*greatest - *least + unit());
  return span_.emplace(is_only_start ? std::nullopt : std::optional(Span{*least, *greatest}));
}

double ColumnValues::unit() const {
  const Type& type = table_->describe().columns[column_].type;
  return type.is_integer() || type.id == TypeId::kDate || (type.id == TypeId::kNumeric && type.scale == 0) ? 1 : 0;
}

std::optional<double> ColumnValues::text_bytes() {
  if (summary().text_bytes) return summary().text_bytes;
  if (sample().size() == 0 || sample().type().storage() != Storage::kText) return std::nullopt;
  double bytes = 0;
  for (const Text& text : std::span(sample().data<Text>(), sample().size())) bytes += text.size();
  return bytes / static_cast<double>(sample().size());
}

}  // namespace tenon::planner
