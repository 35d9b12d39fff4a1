#pragma once

#include "cache/cache_room.h"
#include "core/sort_key.h"
#include "exec/pipeline/breaker.h"
#include "expression/expression.h"

namespace tenon::exec {

// The expressions read the input by position.
struct AggregatorSpec {
  struct Call {
    expression::AccumulatorFactory accumulator;
    expression::Exprs args;
    expression::ExprPtr filter;
    expression::Exprs order;
    std::vector<Direction> directions;
  };

  std::vector<Type> input;  // the keys come first
  size_t key_count = 0;
  std::vector<Call> calls;
  std::vector<std::vector<Value>> seeds;
};

// Gives the keys and then the calls' results. With no key there is always one row.
[[nodiscard]] Breaker make_aggregator(AggregatorSpec spec, cache::CacheRoom room);

}  // namespace tenon::exec
