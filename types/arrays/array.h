// The stored form of arrays.
//
// An empty array has no bytes. Any other starts with the number of its dimensions, a byte that says whether it is
// dense, and its Dimensions. Its elements follow, with the last subscript changing fastest: back to back if they have a
// fixed width and none is NULL, which is dense, and else as PackedItems.
#pragma once

#include <boost/container/static_vector.hpp>

#include "types/packed.h"

namespace tenon {

inline constexpr size_t kMaxDimensions = 6;
inline constexpr size_t kMaxElements = 134'217'727;

struct Dimension {
  int32_t lower = 1;
  int32_t length = 0;

  [[nodiscard]] int32_t upper() const { return lower + (length - 1); }
  bool operator==(const Dimension&) const = default;
};
using Dimensions = boost::container::static_vector<Dimension, kMaxDimensions>;

// Throws 54000 for more than kMaxDimensions.
void check_dimension_count(size_t count);
// Throws 54000 for more than kMaxElements, or a bound past those of an integer.
size_t count_elements(const Dimensions& dimensions);

class ArrayView {
 public:
  explicit ArrayView(Stored array);

  // None for an empty array.
  [[nodiscard]] const Dimensions& dimensions() const { return dimensions_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] Item operator[](size_t i) const {
    return width_ > 0 ? Stored(body_.data() + i * width_, width_) : PackedItems(body_, size_)[i];
  }
  // It has at most one dimension, which starts at 1.
  [[nodiscard]] bool is_list() const {
    return dimensions_.empty() || (dimensions_.size() == 1 && dimensions_[0].lower == 1);
  }
  // All the elements, back to back, if it is dense.
  [[nodiscard]] std::optional<std::string_view> dense() const {
    return width_ > 0 ? std::optional(body_) : std::nullopt;
  }

 private:
  Dimensions dimensions_;
  size_t size_ = 0;
  size_t width_ = 0;
  std::string_view body_;
};

// For a `place` whose lists have one dimension and start at 1. Throws 0A000 for another array.
size_t list_length(Stored array, std::string_view place);

// `dimensions` have room for just those elements.
void append_array(std::string& out, const Type& element, const Packer& elements, const Dimensions& dimensions);
// With one dimension.
void append_array(std::string& out, const Type& element, const Packer& elements, int32_t lower = 1);
// Its elements, which have a fixed width, are for the caller to append.
void append_dense_array_head(std::string& out, const Dimensions& dimensions);

// Two of the operations of kArray and kVector.
void parse_array(const Type& type, std::string_view text, const CastOptions& options, std::string& out);
void print_array(const Type& type, Stored value, const TimeZone& zone, std::string& out);

}  // namespace tenon
