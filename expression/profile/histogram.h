#pragma once

#include "core/time_zone.h"
#include "vector/vector.h"

namespace tenon::expression {

// Exact counts between round bounds, in one pass. Its many narrow bins are put together as the range grows.
class Histogram {
 public:
  struct Bar {
    std::string from;
    uint64_t count = 0;
  };

  // Of numbers, dates and times, and of the lengths of texts. There are no bars for other types, NaN or Infinity.
  explicit Histogram(Type type);

  // `values` holds no NULL.
  void add(const Vector& values);
  void merge(const Histogram& other);
  [[nodiscard]] std::vector<Bar> bars(const TimeZone& zone) const;

 private:
  static constexpr int64_t kBins = 512;
  enum class Scale : uint8_t { kNone, kInteger, kClock, kFloat };

  void add_integers(std::span<const int64_t> values);
  void add_floats(std::span<const double> values);
  // Whether bins of this width can hold these as well as what they have.
  [[nodiscard]] bool has_room(int64_t first, int64_t last) const;
  void take_in(int64_t first, int64_t last);
  void widen_bins();
  [[nodiscard]] std::string bound_text(int64_t bin, const TimeZone& zone) const;

  Type type_;
  Scale scale_ = Scale::kNone;
  int level_ = 0;      // how often the bins have been widened
  int64_t width_ = 1;  // of a bin, unless they hold floats
  bool is_empty_ = true;
  int64_t first_ = 0;  // bins are numbered from the value 0
  int64_t last_ = 0;
  std::array<uint64_t, kBins> counts_{};  // by a bin's number modulo their count
};

}  // namespace tenon::expression
