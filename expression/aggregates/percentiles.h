#pragma once

#include "expression/registry.h"

namespace tenon::expression {

// What percentile_cont or percentile_disc makes of a group's values.
struct Percentiles {
  // The value at that place in their order.
  using ValueAt = std::function<Value(size_t)>;

  Type result;
  bool interpolates = false;
  bool has_many = false;  // the fractions are an array

  // `fractions` are as they are stored, and there are some values.
  [[nodiscard]] Value of(Stored fractions, size_t count, const ValueAt& value_at) const;
  [[nodiscard]] const Type& value_type() const { return has_many ? result.element_type() : result; }
};

// Nothing unless the call wants a few percentiles of values that order as 64 bits do. Those need no sort.
[[nodiscard]] std::optional<Percentiles> selectable_percentiles(const BoundAggregate& call);

}  // namespace tenon::expression
