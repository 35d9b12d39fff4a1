// Turns a small state type into an Accumulator.
#pragma once

#include "core/large_array.h"
#include "core/memory_pool.h"
#include "expression/kernels.h"

namespace tenon::expression {

// `Policy` holds what is fixed for the call, such as a scale, and gives:
//   State                                    the default value is an empty group's
//   void add(State&, In...) const            for each row with no NULL argument
//   void merge(State&, const State&) const
//   std::optional<Out> finish(const State&) const
//   size_t extra_bytes(const State&) const   only if a state holds memory of its own
//   bool ignores(const State&, In...) const  only if it is quicker than `add` at telling that a row changes nothing
// Out and In are as for map_rows.
template <typename Policy, typename Out, typename... In>
class StateAccumulator final : public Accumulator {
 public:
  StateAccumulator(Type result, Policy policy) : result_(result), policy_(std::move(policy)) {}

  void resize(size_t groups) override { states_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    [&]<size_t... I>(std::index_sequence<I...>) {
      const auto add_rows = [&](auto is_null, const internal::Stored<In>*... inputs) {
        const auto is_ignored = [&](const State& state, size_t row) {
          return is_null(row) || ignores(state, inputs[row]...);
        };
        const auto add_to_one = [&](State& state) {
          for (size_t row = 0; row < groups.size(); ++row) {
            if (!is_ignored(state, row)) policy_.add(state, internal::load<In>(inputs, row)...);
          }
        };
        if (states_.size() == 1) return change_in_registers(states_[0], add_to_one);
        const size_t fetched_rows = rows_to_prefetch(groups);
        for (size_t row = 0; row < groups.size(); ++row) {
          if (row < fetched_rows) prefetch(groups[row + kRowsAhead]);
          if (is_ignored(states_[groups[row]], row)) continue;
          change(states_[groups[row]], [&](State& state) { policy_.add(state, internal::load<In>(inputs, row)...); });
        }
      };
      if (((args[I].nulls() != nullptr) || ...)) {
        add_rows([&]([[maybe_unused]] size_t row) { return (args[I].is_null(row) || ...); },
                 args[I].template data<internal::Stored<In>>()...);
      } else {
        add_rows([](size_t) { return false; }, args[I].template data<internal::Stored<In>>()...);
      }
    }
    (std::index_sequence_for<In...>());
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    const auto& theirs = static_cast<const StateAccumulator&>(other).states_;
    const size_t fetched_rows = rows_to_prefetch(to);
    for (size_t i = 0; i < from.size(); ++i) {
      if (i < fetched_rows) prefetch(to[i + kRowsAhead]);
      change(states_[to[i]], [&](State& state) { policy_.merge(state, theirs[from[i]]); });
    }
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    Vector result(result_, count);
    auto* values = result.mutable_data<internal::Stored<Out>>();
    for (size_t row = 0; row < count; ++row) {
      internal::store<Out>(result, values, row, policy_.finish(states_[first + row]));
    }
    return result;
  }

  [[nodiscard]] size_t byte_size() const override { return states_.capacity() * sizeof(State) + extra_bytes_; }

 private:
  using State = typename Policy::State;

  static constexpr size_t kRowsAhead = 16;

  // Few states stay in the processor's cache anyway.
  [[nodiscard]] size_t rows_to_prefetch(Rows groups) const {
    return states_.size() * sizeof(State) > 512 * kKilobyte && groups.size() > kRowsAhead ? groups.size() - kRowsAhead
                                                                                          : 0;
  }

  // A state may lie across two lines of the cache.
  void prefetch(uint32_t group) const {
    const char* state = reinterpret_cast<const char*>(&states_[group]);
    __builtin_prefetch(state, 1);
    __builtin_prefetch(state + sizeof(State) - 1, 1);
  }

  template <typename... Values>
  [[nodiscard]] bool ignores(const State& state, const Values&... values) const {
    if constexpr (requires { policy_.ignores(state, values...); }) return policy_.ignores(state, values...);
    return false;
  }

  template <typename Change>
  void change(State& state, Change apply) {
    if constexpr (requires { policy_.extra_bytes(state); }) {
      extra_bytes_ -= policy_.extra_bytes(state);
      apply(state);
      extra_bytes_ += policy_.extra_bytes(state);
    } else {
      apply(state);
    }
  }

  template <typename Change>
  void change_in_registers(State& state, Change apply) {
    if constexpr (std::is_trivially_copyable_v<State>) {
      State copy = state;
      apply(copy);
      state = copy;
    } else {
      change(state, apply);
    }
  }

  Type result_;
  Policy policy_;
  LargeArray<State> states_;
  size_t extra_bytes_ = 0;
};

template <typename Out, typename... In, typename Policy>
AccumulatorFactory state_accumulator(Type result, Policy policy) {
  return [result, policy] { return std::make_unique<StateAccumulator<Policy, Out, In...>>(result, policy); };
}

// The heap bytes of a string, for extra_bytes.
[[nodiscard]] inline size_t heap_bytes(const std::string& text) {
  return text.capacity() > std::string().capacity() ? text.capacity() + 16 : 0;
}

}  // namespace tenon::expression
