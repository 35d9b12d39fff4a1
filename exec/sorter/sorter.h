#pragma once

#include <optional>

#include "cache/cache_room.h"
#include "exec/pipeline/breaker.h"
#include "plan/node.h"
#include "vector/sort_key.h"

namespace tenon::exec {

// The expressions read the input by position.
struct SorterSpec {
  expression::Exprs keys;
  std::vector<Direction> directions;
  expression::Exprs output;
  std::optional<uint64_t> limit;  // only this many rows are kept
  std::optional<plan::GroupLimit> rank;
};

[[nodiscard]] Breaker make_sorter(SorterSpec spec, cache::CacheRoom room);

}  // namespace tenon::exec
