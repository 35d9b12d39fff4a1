#include "types/packed.h"

namespace tenon {

void Packer::end_value() {
  count_work(values_.size() - (ends_.empty() ? 0 : ends_.back() & ~PackedItems::kNullBit) + 1);
  check_value_size(values_.size() + (ends_.size() + 1) * sizeof(uint32_t));
  ends_.push_back(static_cast<uint32_t>(values_.size()));
}

void Packer::add_null() {
  end_value();
  ends_.back() |= PackedItems::kNullBit;
  has_null_ = true;
}

Item Packer::operator[](size_t i) const {
  if ((ends_[i] & PackedItems::kNullBit) != 0) return std::nullopt;
  const uint32_t start = i == 0 ? 0 : ends_[i - 1] & ~PackedItems::kNullBit;
  return values().substr(start, ends_[i] - start);
}

void Packer::append_to(std::string& out) const {
  out.append(reinterpret_cast<const char*>(ends_.data()), ends_.size() * sizeof(uint32_t)).append(values_);
}

void Packer::clear() {
  ends_.clear();
  values_.clear();
  has_null_ = false;
}

}  // namespace tenon
