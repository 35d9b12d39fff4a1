#pragma once

#include "types/decimal/decimal.h"

namespace tenon::expression {

// A total of plain numerics. It takes memory of its own only for what 128 bits cannot hold.
class DecimalSum {
 public:
  void add(const Text& stored) {
    const SmallDecimal small = SmallDecimal::of(stored);
    // No count of small values that a query could reach takes the total from 38 digits to the end of its bits.
    if (SmallDecimal::is_in(stored) && small.scale == scale_) [[likely]] {
      scaled_ += small.scaled;
    } else {
      add_other(stored.view());
    }
    ++count_;
  }
  void add(const DecimalSum& other);
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] Decimal total() const;
  // Both are stored forms, of a sum that is not empty.
  [[nodiscard]] std::string stored_total() const;
  [[nodiscard]] std::string stored_mean() const;

 private:
  void add_other(Stored stored);

  Int128 scaled_ = 0;
  int64_t count_ = 0;
  int32_t scale_ = 0;
  std::shared_ptr<const Decimal> rest_;
};

// As it is stored.
[[nodiscard]] std::string mean_of(WideDecimal total, int64_t count);

}  // namespace tenon::expression
