// Values of any size, one after another, as arrays and rows hold them.
//
// First come the ends of all the values, each in four bytes with the top bit set for NULL, and then their bytes.
#pragma once

#include <boost/container/small_vector.hpp>
#include "types/operations.h"

namespace tenon {

class PackedItems {
 public:
  static constexpr uint32_t kNullBit = uint32_t{1} << 31;

  PackedItems(std::string_view bytes, size_t count) : ends_(bytes.data()), values_(ends_ + count * sizeof(uint32_t)) {}

  [[nodiscard]] Item operator[](size_t i) const {
    const uint32_t end = end_of(i);
    if ((end & kNullBit) != 0) return std::nullopt;
    const uint32_t start = i == 0 ? 0 : end_of(i - 1) & ~kNullBit;
    return Stored(values_ + start, end - start);
  }

 private:
  [[nodiscard]] uint32_t end_of(size_t i) const {
    return load_stored<uint32_t>({ends_ + i * sizeof(uint32_t), sizeof(uint32_t)});
  }

  const char* ends_;
  const char* values_;
};

// Throws 54000 past 1 GB.
class Packer {
 public:
  void add(Item value) {
    values_ += value.value_or("");
    value ? end_value() : add_null();
  }
  // Adds the value that `write` appends to the string that it is given.
  template <typename Write>
  void add_by(Write write) {
    write(values_);
    end_value();
  }
  [[nodiscard]] size_t size() const { return ends_.size(); }
  [[nodiscard]] bool has_null() const { return has_null_; }
  [[nodiscard]] Item operator[](size_t i) const;
  // The bytes of the values alone.
  [[nodiscard]] std::string_view values() const { return values_; }
  [[nodiscard]] size_t heap_bytes() const { return ends_.capacity() * sizeof(uint32_t) + values_.capacity(); }
  void append_to(std::string& out) const;
  void clear();

 private:
  void end_value();
  void add_null();

  boost::container::small_vector<uint32_t, 6> ends_;
  std::string values_;
  bool has_null_ = false;
};

}  // namespace tenon
