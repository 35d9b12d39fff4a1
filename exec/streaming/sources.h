// Sources that read constants, a cache or other pipelines.
#pragma once

#include "cache/batch_cache.h"
#include "exec/pipeline/channel.h"
#include "expression/expression.h"
#include "vector/sort_key.h"

namespace tenon::exec {

// `rows` outlives the Source, and `columns` are the positions to give.
[[nodiscard]] std::unique_ptr<Source> make_values(const std::vector<expression::Exprs>& rows,
                                                  std::vector<size_t> columns);

// The inputs one after another.
[[nodiscard]] std::unique_ptr<Source> make_concatenation(std::vector<ChannelReader> inputs);

// The rows of `input`, which is started only if `test` gives a row.
[[nodiscard]] std::unique_ptr<Source> make_gate(ChannelReader test, ChannelReader input);

struct LimitSpec {
  std::optional<uint64_t> count;
  uint64_t offset = 0;
  expression::Exprs tie_keys;  // by position
};
[[nodiscard]] std::unique_ptr<Source> make_limit(LimitSpec spec, ChannelReader input);

// Fills `batches` from `input`, in order, and gives no rows itself.
[[nodiscard]] std::unique_ptr<Source> make_cache_filler(std::shared_ptr<cache::BatchCache> batches,
                                                        ChannelReader input);
[[nodiscard]] std::unique_ptr<Source> make_cache_reader(std::shared_ptr<const cache::BatchCache> batches,
                                                        std::vector<size_t> columns);

}  // namespace tenon::exec
