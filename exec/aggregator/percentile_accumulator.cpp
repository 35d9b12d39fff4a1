#include "exec/aggregator/percentile_accumulator.h"

#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "core/interrupts.h"

namespace tenon::exec {
namespace {

// A value as a number of the same order.
using Ordinal = int64_t;
using Ordinals = std::vector<Ordinal>;

// A negative float's other bits grow as it falls. Applied twice, this changes nothing.
int64_t flip_if_negative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

template <typename T>
Ordinal ordinal_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(value) ? INT64_MAX : flip_if_negative(std::bit_cast<int64_t>(double{value}));
  } else {
    return value;
  }
}

template <typename T>
T value_of_ordinal(Ordinal ordinal) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(std::bit_cast<double>(flip_if_negative(ordinal)));
  } else {
    return static_cast<T>(ordinal);
  }
}

template <typename Visit>
void visit_selectable(const Type& type, Visit visit) {
  visit_storage(type, [&]<typename T>() {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(Ordinal)) visit.template operator()<T>();
  });
}

// Finds the value at a place by counting the values in ever narrower ranges, until the range has few.
class Selector {
 public:
  Selector(std::span<const Ordinal> resident, std::span<const cache::SpilledBlock> spilled)
      : resident_(resident), spilled_(spilled), count_(resident.size()) {
    for (const cache::SpilledBlock& block : spilled) count_ += block.data_size() / sizeof(Ordinal);
  }

  [[nodiscard]] size_t count() const { return count_; }

  Ordinal at(size_t place) {
    if (place < range_.before || place >= range_.before + range_.count) narrow_to(place);
    if (range_.least == range_.greatest) return range_.least;
    const auto wanted = few_.begin() + static_cast<ptrdiff_t>(place - range_.before);
    std::ranges::nth_element(few_, wanted);
    return *wanted;
  }

 private:
  static constexpr unsigned kBucketBits = 11;
  static constexpr size_t kFew = 512;

  struct Range {
    Ordinal least = INT64_MIN;
    Ordinal greatest = INT64_MAX;
    size_t before = 0;  // the values that are less
    size_t count = 0;
  };

  template <typename Visit>
  void for_each_in_range(Visit visit) const {
    const auto visit_all = [&, least = static_cast<uint64_t>(range_.least),
                            span = width()](std::span<const Ordinal> values) {
      count_work(values.size());
      for (const Ordinal value : values) {
        if (value - least <= span) visit(value);
      }
    };
    visit_all(resident_);
    Ordinals loaded;
    for (const cache::SpilledBlock& block : spilled_) {
      loaded.resize(block.data_size() / sizeof(Ordinal));
      block.read(nullptr, reinterpret_cast<char*>(loaded.data()));
      visit_all(loaded);
    }
  }

  [[nodiscard]] uint64_t width() const { return static_cast<uint64_t>(range_.greatest) - range_.least; }

  void narrow_to(size_t place) {
    range_ = {.count = count_};
    while (range_.count > kFew) {
      std::pair<Ordinal, Ordinal> found{INT64_MAX, INT64_MIN};
      for_each_in_range([&](Ordinal value) { found = {std::min(found.first, value), std::max(found.second, value)}; });
      std::tie(range_.least, range_.greatest) = found;
      if (width() == 0) return;
      keep_bucket_of(place);
    }
    few_.clear();
    for_each_in_range([&](Ordinal value) { few_.push_back(value); });
  }

  void keep_bucket_of(size_t place) {
    const unsigned shift = std::max<unsigned>(std::bit_width(width()), kBucketBits) - kBucketBits;
    const auto least = static_cast<uint64_t>(range_.least);
    std::array<size_t, size_t{1} << kBucketBits> counts{};
    for_each_in_range([&](Ordinal value) { ++counts[(value - least) >> shift]; });
    uint64_t bucket = 0;
    while (range_.before + counts[bucket] <= place) range_.before += counts[bucket++];
    const uint64_t last = std::min(bucket << shift | ((uint64_t{1} << shift) - 1), width());
    range_ = {static_cast<Ordinal>(least + (bucket << shift)), static_cast<Ordinal>(least + last), range_.before,
              counts[bucket]};
  }

  std::span<const Ordinal> resident_;
  std::span<const cache::SpilledBlock> spilled_;
  size_t count_;
  Range range_;
  Ordinals few_;  // those in the range, unless they are all the same
};

class PercentileAccumulator final : public expression::Accumulator {
 public:
  PercentileAccumulator(expression::Percentiles percentiles, bool descending, cache::CacheRoom room)
      : percentiles_(std::move(percentiles)), descending_(descending), room_(std::move(room)), writer_(room_.spill) {}

  void resize(size_t groups) override { groups_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    visit_selectable(args[1].type(), [&]<typename T>() {
      const T* values = args[1].data<T>();
      for (size_t row = 0; row < groups.size(); ++row) {
        if (args[0].is_null(row) || args[1].is_null(row)) continue;
        Ordinals& held = groups_[groups[row]].values;
        if (held.size() == held.capacity()) [[unlikely]]
          make_room(groups[row], args[0].stored(row));
        held.push_back(ordinal_of(values[row]));
      }
    });
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    const auto& theirs = static_cast<const PercentileAccumulator&>(other);
    for (size_t i = 0; i < from.size(); ++i) {
      const Group& source = theirs.groups_[from[i]];
      Ordinals& held = groups_[to[i]].values;
      for (std::span<const Ordinal> rest = source.values; !rest.empty();) {
        if (held.size() == held.capacity()) make_room(to[i], source.fractions);
        const size_t count = std::min(rest.size(), held.capacity() - held.size());
        count_work(count);
        held.insert(held.end(), rest.begin(), rest.begin() + static_cast<ptrdiff_t>(count));
        rest = rest.subspan(count);
      }
      for (const cache::SpilledBlock& block : theirs.spilled_of(from[i])) spilled_[to[i]].push_back(block);
    }
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    Vector result(percentiles_.result, count);
    for (size_t row = 0; row < count; ++row) {
      const Group& group = groups_[first + row];
      Selector selector(group.values, spilled_of(first + row));
      const auto value_at = [&](size_t place) {
        const Ordinal ordinal = selector.at(descending_ ? selector.count() - 1 - place : place);
        const Type& type = percentiles_.value_type();
        Value value;
        visit_selectable(type, [&]<typename T>() { value = Value::of(type, value_of_ordinal<T>(ordinal)); });
        return value;
      };
      selector.count() == 0 ? result.set_null(row)
                            : result.set(row, percentiles_.of(group.fractions, selector.count(), value_at));
    }
    return result;
  }

  [[nodiscard]] size_t byte_size() const override { return groups_.capacity() * sizeof(Group) + held_bytes_; }

 private:
  struct Group {
    Ordinals values;  // never none, if some have spilled
    std::string fractions;
  };

  [[nodiscard]] std::span<const cache::SpilledBlock> spilled_of(size_t group) const {
    const auto found = spilled_.find(group);
    return found == spilled_.end() ? std::span<const cache::SpilledBlock>() : found->second;
  }

  // The Aggregator can part groups from each other, but not one group from itself.
  void make_room(uint32_t number, Stored fractions) {
    constexpr size_t kShares = 32;  // for each worker and call, and for arrays that double
    Group& group = groups_[number];
    const size_t bytes = group.values.size() * sizeof(Ordinal);
    if (bytes == 0) held_bytes_ += (group.fractions = fractions).size();
    if (bytes < std::max(room_.for_data() / kShares, Block::kPageSize)) {
      group.values.reserve(std::max<size_t>(2 * group.values.size(), 2));
      held_bytes_ += group.values.capacity() * sizeof(Ordinal) - bytes;
      return;
    }
    const auto* start = reinterpret_cast<const char*>(group.values.data());
    for (size_t done = 0; done < bytes; done += Block::kPageSize) {
      const size_t size = std::min(Block::kPageSize, bytes - done);
      count_work(size);
      spilled_[number].push_back(writer_.write({}, {start + done, size}, size / sizeof(Ordinal)));
    }
    room_.spill->add_sizes({.data_bytes = bytes, .room_bytes = kShares * bytes});
    group.values.clear();
  }

  expression::Percentiles percentiles_;
  bool descending_;
  cache::CacheRoom room_;
  cache::BlockWriter writer_;
  std::vector<Group> groups_;
  std::map<size_t, std::vector<cache::SpilledBlock>> spilled_;
  size_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<expression::Accumulator> make_percentile_accumulator(expression::Percentiles percentiles,
                                                                     bool descending, cache::CacheRoom room) {
  return std::make_unique<PercentileAccumulator>(std::move(percentiles), descending, std::move(room));
}

}  // namespace tenon::exec
