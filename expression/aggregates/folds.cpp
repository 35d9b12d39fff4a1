// The aggregates that combine values two at a time: those on booleans, bits and intervals.
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "expression/time/intervals.h"

namespace tenon::expression {
namespace {

using enum TypeId;

enum class Bitwise : uint8_t { kAnd, kOr, kXor };

template <typename T>
struct BitFold {
  using State = std::optional<T>;
  Bitwise operation;

  void add(State& state, T value) const {
    if (state)
      value =
          operation == Bitwise::kAnd ? *state & value : (operation == Bitwise::kOr ? *state | value : *state ^ value);
    state = value;
  }
  void merge(State& state, const State& other) const {
    if (other) add(state, *other);
  }
  [[nodiscard]] static State finish(const State& state) { return state; }
};

template <typename T>
Overload bit_fold(TypeId id, Bitwise operation) {
  return {{id}, id, nullptr, state_accumulator<T, T>(id, BitFold<T>{operation})};
}

std::vector<Overload> integer_folds(Bitwise operation) {
  return {bit_fold<int32_t>(kInteger, operation), bit_fold<int16_t>(kSmallint, operation),
          bit_fold<int64_t>(kBigint, operation)};
}

struct IntervalSum {
  struct State {
    Interval total{};
    int64_t count = 0;
  };
  bool average;

  static void add(State& state, Interval value) { merge(state, {value, 1}); }
  static void merge(State& state, const State& other) {
    state = {expression::add(state.total, other.total), state.count + other.count};
  }
  [[nodiscard]] std::optional<Interval> finish(const State& state) const {
    if (state.count == 0) return std::nullopt;
    return average ? divide(state.total, static_cast<double>(state.count)) : state.total;
  }
};

Overload interval_sum(bool average) {
  return {{kInterval}, kInterval, nullptr, state_accumulator<Interval, Interval>(kInterval, IntervalSum{average})};
}

}  // namespace

void add_folds(Registry& registry) {
  constexpr FunctionKind kKind = FunctionKind::kAggregate;
  registry.add("sum", "", {interval_sum(false)}, kKind);
  registry.add("avg", "", {interval_sum(true)}, kKind);
  for (const char* name : {"bool_and", "every"}) {
    registry.add(name, "whether every value is true",
                 {with_id(FunctionId::kBoolAnd, bit_fold<uint8_t>(kBoolean, Bitwise::kAnd))}, kKind);
  }
  registry.add("bool_or", "whether some value is true",
               {with_id(FunctionId::kBoolOr, bit_fold<uint8_t>(kBoolean, Bitwise::kOr))}, kKind);
  registry.add("bit_and", "bitwise AND", integer_folds(Bitwise::kAnd), kKind);
  registry.add("bit_or", "bitwise OR", integer_folds(Bitwise::kOr), kKind);
  registry.add("bit_xor", "bitwise exclusive OR", integer_folds(Bitwise::kXor), kKind);
}

}  // namespace tenon::expression
