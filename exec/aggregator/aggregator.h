#pragma once

#include "cache/batch_cache.h"
#include "exec/pipeline/breaker.h"
#include "exec/pipeline/channel.h"
#include "expression/expression.h"
#include "vector/sort_key.h"

namespace tenon::exec {

// The expressions read the input by position.
struct AggregatorSpec {
  struct Call {
    expression::AccumulatorFactory accumulator;
    expression::Exprs args;
    expression::ExprPtr filter;
    expression::Exprs order;
    std::vector<Direction> directions;
    bool grows = false;  // its state may hold more with each row
  };

  std::vector<Type> input;  // the keys come first
  size_t key_count = 0;
  std::vector<Call> calls;
  std::vector<std::vector<Value>> seeds;
  double expected_rows = 0;
  double expected_groups = 0;
  size_t sharers = 1;  // the Aggregators that fill its room at once
};

// Gives the keys and then the calls' results. With no key there is always one row.
[[nodiscard]] Breaker make_aggregator(AggregatorSpec spec, cache::CacheRoom room);

// The same for an input that is ordered on the keys: it holds one batch's groups. Rows with a NULL key may lie anywhere
// in such an input, so they are left in `null_keyed`, for the other Aggregator.
[[nodiscard]] std::unique_ptr<Source> make_streaming_aggregator(AggregatorSpec spec, cache::CacheRoom room,
                                                                ChannelReader input,
                                                                std::shared_ptr<cache::BatchCache> null_keyed);

}  // namespace tenon::exec
