// count, sum, avg, min, max and any_value.
#include <cmath>

#include "core/error.h"
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "expression/numeric/decimal_sum.h"
#include "types/decimal/small.h"
#include "types/decimal/wide.h"
#include "types/key.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

class Count final : public Accumulator {
 public:
  void resize(size_t groups) override { counts_.resize(groups); }
  void update(std::span<const Vector> args, Rows groups) override {
    const uint8_t* nulls = args.empty() ? nullptr : args[0].nulls();
    if (counts_.size() == 1) {
      counts_[0] += nulls != nullptr ? std::count(nulls, nulls + groups.size(), 0) : std::ssize(groups);
    } else if (nulls != nullptr) {
      for (size_t row = 0; row < groups.size(); ++row) counts_[groups[row]] += 1 - nulls[row];
    } else {
      for (const uint32_t group : groups) ++counts_[group];
    }
  }
  void merge(const Accumulator& other, Rows from, Rows to) override {
    for (size_t i = 0; i < from.size(); ++i) counts_[to[i]] += static_cast<const Count&>(other).counts_[from[i]];
  }
  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    Vector result(TypeId::kBigint, count);
    std::copy_n(counts_.data() + first, count, result.mutable_data<int64_t>());
    return result;
  }
  [[nodiscard]] size_t byte_size() const override { return counts_.capacity() * sizeof(int64_t); }

 private:
  LargeArray<int64_t> counts_;
};

[[gnu::noinline]] void require_infinite_part(double total, double value) {
  if (!std::isinf(total) && !std::isinf(value))
    throw Error(SqlState::kNumericValueOutOfRange, "value out of range: overflow");
}

template <typename Total>
struct Sum {
  struct State {
    Total total = 0;
    int64_t count = 0;
  };
  bool average = false;

  static void accumulate(Total& total, Total value) {
    if constexpr (std::is_floating_point_v<Total>) {
      const Total sum = total + value;
      if (std::isinf(sum)) [[unlikely]]
        require_infinite_part(total, value);
      total = sum;
    } else if (__builtin_add_overflow(total, value, &total)) {
      throw_numeric_overflow();
    }
  }
  void add(State& state, Total value) const {
    accumulate(state.total, value);
    ++state.count;
  }
  void merge(State& state, const State& other) const {
    accumulate(state.total, other.total);
    state.count += other.count;
  }
  [[nodiscard]] std::optional<Total> finish(const State& state) const {
    if (state.count == 0) return std::nullopt;
    if constexpr (std::is_same_v<Total, Int128>) {
      if (!fits_precision(state.total, Type::kMaxPrecision)) throw_numeric_overflow();
    }
    return average ? state.total / static_cast<Total>(state.count) : state.total;
  }
};

struct ExactMean : Sum<Int128> {
  int scale = 0;

  [[nodiscard]] std::optional<std::string> finish(const State& state) const {
    return state.count == 0 ? std::nullopt : std::optional(mean_of({state.total, scale}, state.count));
  }
};

struct PlainSum {
  using State = DecimalSum;
  bool average = false;

  static void add(State& state, const Text& value) { state.add(value); }
  static void merge(State& state, const State& other) { state.add(other); }
  [[nodiscard]] std::optional<std::string> finish(const State& state) const {
    if (state.count() == 0) return std::nullopt;
    return average ? state.stored_mean() : state.stored_total();
  }
};

template <typename In>
AccumulatorFactory exact_sum(const Type& result, int scale) {
  return result.id == TypeId::kNumeric ? state_accumulator<Int128, In>(result, Sum<Int128>{})
                                       : state_accumulator<std::string, In>(result, ExactMean{{}, scale});
}

void refine_exact_sum(Binding& binding, bool average) {
  constexpr int kDigitsOfCount = 12;
  Type& input = binding.types[0];
  const Type own = numeric_type_of(*binding.args[0]);
  const bool is_fixed =
      own.id == TypeId::kNumeric && numeric_for(own.precision - own.scale + kDigitsOfCount, own.scale).id == own.id;
  binding.result = is_fixed && !average ? Type::widest_numeric(own.scale) : TypeId::kPlainNumeric;
  input = !is_fixed ? TypeId::kPlainNumeric : input.is_integer() ? TypeId::kBigint : own;
  binding.accumulator = !is_fixed ? state_accumulator<std::string, Text>(binding.result, PlainSum{average})
                        : input.storage() == Storage::kInt64 ? exact_sum<int64_t>(binding.result, own.scale)
                                                             : exact_sum<Int128>(binding.result, own.scale);
}

std::vector<Overload> sum_overloads(bool average) {
  using enum TypeId;
  const auto exact = [average](Binding& binding) { refine_exact_sum(binding, average); };
  std::vector<Overload> overloads{
      {{kDouble}, kDouble, nullptr, state_accumulator<double, double>(kDouble, Sum<double>{average})},
      {.parameters = {kPlainNumeric}, .result = kNumeric, .refine = exact},
      {.parameters = {kBigint}, .result = kNumeric, .refine = exact},
  };
  if (average) {
    for (const TypeId id : {kSmallint, kInteger}) overloads.push_back({{id}, kNumeric, nullptr, nullptr, exact});
    return overloads;
  }
  overloads.push_back({{kSmallint}, kBigint, nullptr, state_accumulator<int64_t, int16_t>(kBigint, Sum<int64_t>{})});
  overloads.push_back({{kInteger}, kBigint, nullptr, state_accumulator<int64_t, int32_t>(kBigint, Sum<int64_t>{})});
  overloads.push_back({{kReal}, kReal, nullptr, state_accumulator<float, float>(kReal, Sum<float>{})});
  return overloads;
}

enum class Pick : uint8_t { kLeast, kGreatest, kFirst };

template <typename T>
struct Extreme {
  using State = std::optional<T>;
  Pick pick;

  void add(State& state, const T& value) const {
    if (!state ||
        (pick == Pick::kLeast ? sql_less(value, *state) : pick == Pick::kGreatest && sql_less(*state, value))) {
      state = value;
    }
  }
  void merge(State& state, const State& other) const {
    if (other) add(state, *other);
  }
  [[nodiscard]] State finish(const State& state) const { return state; }
};

// Most rows lose on their first twelve bytes, which compare as two numbers.
struct ExtremeText {
  struct State {
    std::string text;
    // Its first 12 bytes, as numbers that are greater for a better text.
    uint64_t rest = 0;
    uint32_t prefix = 0;
    bool set = false;
  };
  Pick pick;
  uint64_t flip = pick == Pick::kLeast ? UINT64_MAX : 0;

  [[gnu::always_inline]] void add(State& state, const Text& value) const {
    const auto prefix = static_cast<uint32_t>(__builtin_bswap32(static_cast<uint32_t>(value.head() >> 32)) ^ flip);
    if (prefix < state.prefix) return;
    uint64_t rest = 0;
    std::memcpy(&rest, value.data() + 4, sizeof(rest));
    rest = __builtin_bswap64(rest) ^ flip;
    if ((UInt128{prefix} << 64 | rest) >= (UInt128{state.prefix} << 64 | state.rest)) [[unlikely]]
      challenge(state, value, prefix, rest);
  }
  [[gnu::noinline]] void challenge(State& state, const Text& value, uint32_t prefix, uint64_t rest) const {
    if (state.set && pick == Pick::kFirst) return;
    const bool starts_alike = state.set && prefix == state.prefix && rest == state.rest;
    if (starts_alike && value.is_inline() && value.size() == state.text.size()) return;
    if (starts_alike && (pick == Pick::kLeast ? value.view() >= state.text : value.view() <= state.text)) return;
    state.text = value.view();
    state.rest = pick == Pick::kFirst ? UINT64_MAX : rest;
    state.prefix = pick == Pick::kFirst ? UINT32_MAX : prefix;
    state.set = true;
  }
  void merge(State& state, const State& other) const {
    if (other.set) add(state, Text(other.text));
  }
  [[nodiscard]] static std::optional<std::string_view> finish(const State& state) {
    return state.set ? std::optional<std::string_view>(state.text) : std::nullopt;
  }
  [[nodiscard]] static size_t extra_bytes(const State& state) { return heap_bytes(state.text); }
};

// As in PostgreSQL, the later of two equal values wins.
struct ExtremeByKey {
  struct State {
    std::string key;
    std::optional<std::string> stored;
    SmallDecimal small{0, -1};  // the same, if it is one
  };
  Type type;
  Pick pick;

  [[nodiscard]] bool is_small(const Text& stored) const {
    return type.id == TypeId::kPlainNumeric && SmallDecimal::is_in(stored);
  }
  [[nodiscard]] bool ignores(const State& state, const Text& stored) const {
    const SmallDecimal small = SmallDecimal::of(stored);
    return is_small(stored) && small.scale == state.small.scale &&
           (pick == Pick::kLeast ? small.scaled >= state.small.scaled : small.scaled <= state.small.scaled);
  }
  [[gnu::noinline]] void add(State& state, const Text& stored) const {
    if (state.stored && type.id == TypeId::kPlainNumeric && loses(stored.view(), *state.stored)) return;
    count_work(stored.size());
    std::string key;
    append_key(key, type, stored.view());
    if (!state.stored || (pick == Pick::kLeast ? key <= state.key : key >= state.key))
      state = {std::move(key), std::string(stored.view()), is_small(stored) ? SmallDecimal::of(stored) : State().small};
  }
  // False too where only the keys can tell.
  [[nodiscard]] bool loses(Stored challenger, Stored best) const {
    const std::array both{WideDecimal::of(challenger), WideDecimal::of(best)};
    const std::optional<WideDecimal> lead =
        both[0] && both[1] ? both[0]->plus({-both[1]->scaled, both[1]->scale}) : std::nullopt;
    return lead && (pick == Pick::kLeast ? lead->scaled > 0 : lead->scaled < 0);
  }
  void merge(State& state, const State& other) const {
    if (other.stored) add(state, Text(*other.stored));
  }
  [[nodiscard]] static std::optional<std::string_view> finish(const State& state) { return state.stored; }
  [[nodiscard]] static size_t extra_bytes(const State& state) {
    return heap_bytes(state.key) + (state.stored ? heap_bytes(*state.stored) : 0);
  }
};

Overload extreme_overload(Pick pick) {
  return {.parameters = {kAny}, .refine = [pick](Binding& binding) {
            if (binding.types[0].id == TypeId::kVarchar && pick != Pick::kFirst) binding.types[0] = TypeId::kText;
            const Type type = binding.result = binding.types[0];
            if (pick != Pick::kFirst) require_comparable(type);
            binding.accumulator = visit_storage(type, [&]<typename T>() {
              if constexpr (std::is_same_v<T, Text>) {
                if (type.has_key() && pick != Pick::kFirst)
                  return state_accumulator<std::string_view, Text>(type, ExtremeByKey{type, pick});
                return state_accumulator<std::string_view, Text>(type, ExtremeText{pick});
              } else {
                return state_accumulator<T, T>(type, Extreme<T>{pick});
              }
            });
          }};
}

}  // namespace

void add_basic_aggregates(Registry& registry) {
  constexpr FunctionKind kKind = FunctionKind::kAggregate;
  const AccumulatorFactory count = [] { return std::make_unique<Count>(); };
  registry.add("count", "the number of rows (`*`), or of values that are not NULL",
               with_id(FunctionId::kCount, std::vector<Overload>{{{}, TypeId::kBigint, nullptr, count},
                                                                 {{kAny}, TypeId::kBigint, nullptr, count}}),
               kKind);
  registry.add("sum", "the total", with_id(FunctionId::kSum, sum_overloads(false)), kKind);
  registry.add("avg", "the mean", with_id(FunctionId::kAverage, sum_overloads(true)), kKind);
  registry.add("min", "the smallest value", {with_id(FunctionId::kMin, extreme_overload(Pick::kLeast))}, kKind);
  registry.add("max", "the largest value", {with_id(FunctionId::kMax, extreme_overload(Pick::kGreatest))}, kKind);
  registry.add("any_value", "one of the values that are not NULL",
               {with_id(FunctionId::kAnyValue, extreme_overload(Pick::kFirst))}, kKind);
}

}  // namespace tenon::expression
