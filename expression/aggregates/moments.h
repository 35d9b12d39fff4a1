#pragma once

#include <cmath>

#include "core/error.h"

namespace tenon::expression {

// The count, sum and squared deviations of doubles, updated as Youngs and Cramer do, which is stable for large means.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  [[nodiscard]] double mean() const { return sum / count; }

  // Returns count times the value's distance from the new mean.
  double add(double value) {
    const bool was_finite = std::isfinite(sum);
    count += 1;
    sum += value;
    const double deviation = value * count - sum;
    if (count > 1) squares += deviation * deviation / (count * (count - 1));
    if (!std::isfinite(value)) squares = NAN;
    check_overflow(was_finite && std::isfinite(value));
    return deviation;
  }

  // Neither is empty.
  void merge(const Moments& other) {
    const bool were_finite = std::isfinite(sum) && std::isfinite(other.sum);
    const double gap = mean() - other.mean();
    squares += other.squares + count * other.count * gap * gap / (count + other.count);
    count += other.count;
    sum += other.sum;
    check_overflow(were_finite);
  }

 private:
  void check_overflow(bool from_finite) const {
    if (from_finite && (std::isinf(sum) || std::isinf(squares))) {
      throw Error(SqlState::kNumericValueOutOfRange, "value out of range: overflow");
    }
  }
};

}  // namespace tenon::expression
