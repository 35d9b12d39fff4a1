#include "expression/numeric/decimal_sum.h"

namespace tenon::expression {

void DecimalSum::add_other(Stored stored) {
  std::optional<WideDecimal> sum = WideDecimal::of(stored);
  if (sum) sum = sum->plus({scaled_, scale_});
  if (sum) {
    scaled_ = sum->scaled;
    scale_ = sum->scale;
  } else {
    rest_ = std::make_shared<const Decimal>(Decimal::load(stored) + (rest_ ? *rest_ : Decimal()));
  }
}

void DecimalSum::add(const DecimalSum& other) {
  add_other(other.stored_total());
  count_ += other.count_;
}

Decimal DecimalSum::total() const { return Decimal(scaled_, scale_) + (rest_ ? *rest_ : Decimal()); }

std::string DecimalSum::stored_total() const {
  std::string stored;
  rest_ ? total().store(stored) : WideDecimal{scaled_, scale_}.store(stored);
  return stored;
}

std::string DecimalSum::stored_mean() const {
  return rest_ ? (total() / Decimal(count_)).stored() : mean_of({scaled_, scale_}, count_);
}

std::string mean_of(WideDecimal total, int64_t count) {
  std::string stored;
  const std::optional<WideDecimal> mean = total.over({count});
  mean ? mean->store(stored) : (Decimal(total.scaled, total.scale) / Decimal(count)).store(stored);
  return stored;
}

}  // namespace tenon::expression
