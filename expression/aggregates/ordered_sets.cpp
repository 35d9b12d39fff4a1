// percentile_cont, percentile_disc and mode. Each group's rows arrive in order, so these only pick from them.
#include <cmath>

#include "core/error.h"
#include "expression/aggregates/percentiles.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/time/intervals.h"
#include "types/arrays/array.h"
#include "vector/sort_key.h"

namespace tenon::expression {
namespace {

using enum TypeId;

enum class SetPick : uint8_t { kInterpolated, kDiscrete, kMostFrequent };

Value interpolate(const Value& low, const Value& high, double share) {
  if (low.type().id == kDouble) {
    return Value::double_precision(low.get<double>() + share * (high.get<double>() - low.get<double>()));
  }
  return Value::of(kInterval,
                   add(multiply(subtract(high.get<Interval>(), low.get<Interval>()), share), low.get<Interval>()));
}

class OrderedSet final : public Accumulator {
 public:
  OrderedSet(Type result, SetPick pick, bool has_many) : result_(std::move(result)), pick_(pick), has_many_(has_many) {}

  void resize(size_t groups) override { groups_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    const auto part = static_cast<uint32_t>(parts_.size());
    held_bytes_ += parts_.emplace_back(args.back().compacted()).byte_size() + groups.size() * sizeof(Place);
    for (uint32_t row = 0; row < groups.size(); ++row) {
      if (args.front().is_null(row) || args.back().is_null(row)) continue;
      Group& group = groups_[groups[row]];
      if (pick_ != SetPick::kMostFrequent && group.places.empty()) {
        group.fractions = args.front().stored(row);
        held_bytes_ += group.fractions.size();
      }
      group.places.push_back({part, row});
    }
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    const auto& theirs = static_cast<const OrderedSet&>(other);
    const auto first_part = static_cast<uint32_t>(&theirs == this ? 0 : parts_.size());
    if (&theirs != this) parts_.insert(parts_.end(), theirs.parts_.begin(), theirs.parts_.end());
    for (size_t i = 0; i < from.size(); ++i) {
      const Group& source = theirs.groups_[from[i]];
      if (!source.places.empty()) groups_[to[i]].fractions = source.fractions;
      for (const Place place : source.places) groups_[to[i]].places.push_back({first_part + place.part, place.row});
      held_bytes_ += source.places.size() * (sizeof(Place) + result_.width());
    }
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    Vector result(result_, count);
    for (size_t row = 0; row < count; ++row) {
      const Group& group = groups_[first + row];
      if (group.places.empty()) {
        result.set_null(row);
      } else {
        result.set(row, pick_ == SetPick::kMostFrequent ? most_frequent(group.places) : percentiles(group));
      }
    }
    return result;
  }

  [[nodiscard]] size_t byte_size() const override { return groups_.capacity() * sizeof(Group) + held_bytes_; }

 private:
  struct Place {
    uint32_t part;
    uint32_t row;
  };
  struct Group {
    std::vector<Place> places;
    std::string fractions;  // as they are stored: a double, or an array of them
  };

  [[nodiscard]] Value value_at(Place place) const { return parts_[place.part].value(place.row); }

  [[nodiscard]] Value percentiles(const Group& group) const {
    return Percentiles{result_, pick_ == SetPick::kInterpolated, has_many_}.of(
        group.fractions, group.places.size(), [&](size_t place) { return value_at(group.places[place]); });
  }

  // The first, where several are as frequent.
  [[nodiscard]] Value most_frequent(std::span<const Place> places) const {
    std::span<const Place> best;
    while (!places.empty()) {
      const Place first = places.front();
      const auto end = std::find_if(places.begin(), places.end(), [&](Place place) {
        return compare_values(parts_[first.part], first.row, parts_[place.part], place.row) != 0;
      });
      if (end - places.begin() > std::ssize(best)) best = {places.begin(), end};
      places = {end, places.end()};
    }
    return value_at(best.front());
  }

  Type result_;
  SetPick pick_;
  bool has_many_;  // the fractions are an array
  std::vector<Vector> parts_;
  std::vector<Group> groups_;
  size_t held_bytes_ = 0;
};

Overload ordered_set(std::initializer_list<TypeId> parameters, SetPick pick) {
  const bool has_many = *parameters.begin() == kArray;
  return refined(parameters, has_many ? kArray : *std::rbegin(parameters), [=](Binding& binding) {
    const Type& value = binding.types.back();
    if (has_many && value.is_array()) throw not_supported("several percentiles of arrays");
    if (has_many) binding.types[0] = Type::array_of(kDouble);
    const Type result = binding.result = has_many ? Type::array_of(value) : value;
    binding.accumulator = [=] { return std::make_unique<OrderedSet>(result, pick, has_many); };
  });
}

}  // namespace

Value Percentiles::of(Stored fractions, size_t count, const ValueAt& value_at) const {
  const auto percentile = [&](Stored stored) {
    const auto fraction = load_stored<double>(stored);
    if (!(fraction >= 0 && fraction <= 1)) {
      throw Error(SqlState::kNumericValueOutOfRange, "percentile value {} is not between 0 and 1", fraction);
    }
    const auto at = [&](double position) { return value_at(static_cast<size_t>(position)); };
    if (!interpolates) return at(std::max(std::ceil(fraction * static_cast<double>(count)) - 1, 0.0));
    const double position = fraction * static_cast<double>(count - 1);
    const double below = std::floor(position);
    return below == position ? at(below) : interpolate(at(below), at(below + 1), position - below);
  };
  if (!has_many) return percentile(fractions);
  const ArrayView all(fractions);
  Packer values;
  for (size_t i = 0; i < all.size(); ++i) all[i] ? values.add(percentile(*all[i]).item()) : values.add({});
  std::string array;
  append_array(array, value_type(), values, all.dimensions());
  return Value::text(array, result);
}

std::optional<Percentiles> selectable_percentiles(const BoundAggregate& call) {
  constexpr size_t kMostFractions = 16;
  if (call.name != "percentile_cont" && call.name != "percentile_disc") return std::nullopt;
  const ExprPtr& fractions = call.args[0];
  const bool has_many = fractions->type.is_array();
  if (has_many && (!fractions->is_constant() || fractions->value.is_null() ||
                   ArrayView(fractions->value.string()).size() > kMostFractions))
    return std::nullopt;
  const Type& type = call.args[1]->type;
  if (type.storage() == Storage::kText || type.width() > sizeof(uint64_t)) return std::nullopt;
  return Percentiles{call.result, call.name == "percentile_cont", has_many};
}

void add_ordered_sets(Registry& registry) {
  constexpr FunctionKind kKind = FunctionKind::kOrderedSetAggregate;
  registry.add("percentile_cont",
               "`percentile_cont(fraction) WITHIN GROUP (ORDER BY x)`: interpolates between two values",
               {with_id(FunctionId::kContinuousPercentile, ordered_set({kDouble, kDouble}, SetPick::kInterpolated)),
                ordered_set({kDouble, kInterval}, SetPick::kInterpolated),
                ordered_set({kArray, kDouble}, SetPick::kInterpolated),
                ordered_set({kArray, kInterval}, SetPick::kInterpolated)},
               kKind);
  registry.add("percentile_disc",
               "`percentile_disc(fraction) WITHIN GROUP (ORDER BY x)`: the first value at or past the fraction",
               {with_id(FunctionId::kDiscretePercentile, ordered_set({kDouble, kAny}, SetPick::kDiscrete)),
                ordered_set({kArray, kAny}, SetPick::kDiscrete)},
               kKind);
  registry.add("mode", "`mode() WITHIN GROUP (ORDER BY x)`: the most frequent value",
               {ordered_set({kAny}, SetPick::kMostFrequent)}, kKind);
}

}  // namespace tenon::expression
