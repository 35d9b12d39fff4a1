#include "exec/aggregator/key_grid.h"

#include "core/vectorised.h"
#include "vector/selection.h"

namespace tenon::exec {
namespace {

constexpr int64_t kLargestKey = int64_t{1} << 52;

template <typename T>
std::pair<int64_t, int64_t> least_and_greatest(const T* values, const uint8_t* nulls, size_t size) {
  T least = std::numeric_limits<T>::max();
  T greatest = std::numeric_limits<T>::min();
  for (size_t i = 0; i < size; ++i) {
    const T value = values[i];
    const T for_least = nulls[i] != 0 ? std::numeric_limits<T>::max() : value;
    const T for_greatest = nulls[i] != 0 ? std::numeric_limits<T>::min() : value;
    least = for_least < least ? for_least : least;
    greatest = for_greatest > greatest ? for_greatest : greatest;
  }
  return least <= greatest ? std::pair<int64_t, int64_t>(least, greatest) : std::pair(INT64_MAX, INT64_MIN);
}

template <typename T>
void add_to_places(const T* values, const uint8_t* nulls, size_t size, uint32_t before_least, uint32_t axis_size,
                   uint32_t* __restrict places) {
  for (size_t i = 0; i < size; ++i) {
    const uint32_t own = static_cast<uint32_t>(values[i]) - before_least;
    places[i] = places[i] * axis_size + (nulls[i] != 0 ? 0 : own);
  }
}

template <typename Visit>
bool visit_if_integers(const Vector& key, Visit visit) {
  return visit_storage(key.type(), [&]<typename T>() {
    constexpr bool kIsInteger = std::is_integral_v<T> && sizeof(T) <= sizeof(int64_t);
    if constexpr (kIsInteger) visit(key.data<T>());
    return kIsInteger;
  });
}

}  // namespace

// Keys that rise go on rising, so an axis that has grown gets as much room again.
bool KeyGrid::make_room(size_t group_count) {
  constexpr double kCellsForGroup = 32;
  const double most_cells =
      static_cast<double>(std::min(MemoryBudget::limit() / 256, 8 * kMegabyte)) / sizeof(uint32_t);
  const auto cells_of = [](const std::vector<Axis>& axes) {
    double cells = 1;
    for (const Axis& axis : axes) cells *= axis.size();
    return cells;
  };
  std::vector<Axis> roomy = seen_;
  for (size_t i = 0; i < axes_.size(); ++i) {
    const auto room = static_cast<int64_t>(seen_[i].size() / 2);
    if (seen_[i].least > seen_[i].greatest) continue;
    roomy[i] = {seen_[i].least < axes_[i].least ? seen_[i].least - room : axes_[i].least,
                seen_[i].greatest > axes_[i].greatest ? seen_[i].greatest + room : axes_[i].greatest};
  }
  cells_ = {};
  const double cells = cells_of(roomy);
  is_given_up_ = cells > most_cells;
  if (is_given_up_ || cells > kCellsForGroup * static_cast<double>(group_count + kBatchRows)) return false;
  axes_ = std::move(roomy);
  cells_ = Block::zeroed(memory_, static_cast<size_t>(cells) * sizeof(uint32_t));
  return true;
}

bool KeyGrid::place(std::span<const Vector> keys, size_t group_count, uint32_t* places) {
  is_given_up_ |= keys.empty() ||
                  std::ranges::any_of(keys, [](const Vector& key) { return key.type().storage() == Storage::kText; });
  if (is_given_up_) return false;
  const size_t size = keys[0].size();
  bool fits = cells_.size() > 0;
  seen_.resize(keys.size());
  for (size_t i = 0; i < keys.size() && !is_given_up_; ++i) {
    Axis& seen = seen_[i];
    is_given_up_ = !visit_if_integers(keys[i],
                                      [&]<typename T>(const T* values) {
                                        const auto [least, greatest] =
                                            vectorised<least_and_greatest<T>>(values, null_flags(keys[i]), size);
                                        seen = {std::min(seen.least, least), std::max(seen.greatest, greatest)};
                                      }) ||
                   seen.least < -kLargestKey || seen.greatest > kLargestKey;
    fits = fits && seen.least >= axes_[i].least && seen.greatest <= axes_[i].greatest;
  }
  if (is_given_up_) clear();
  if (is_given_up_ || !(fits || make_room(group_count))) return false;
  std::fill_n(places, size, 0);
  for (size_t i = 0; i < keys.size(); ++i) {
    visit_if_integers(keys[i], [&]<typename T>(const T* values) {
      vectorised<add_to_places<T>>(values, null_flags(keys[i]), size, static_cast<uint32_t>(axes_[i].least) - 1,
                                   static_cast<uint32_t>(axes_[i].size()), places);
    });
  }
  return true;
}

bool KeyGrid::find(Rows places, uint32_t* groups) const {
  const auto* cells = cells_.data<uint32_t>();
  uint32_t highest = 0;
  for (size_t i = 0; i < places.size(); ++i) highest = std::max(highest, groups[i] = cells[places[i]] - 1);
  return highest != kUnknown;
}

}  // namespace tenon::exec
