#pragma once

#include <optional>

#include "cache/cache_room.h"
#include "core/sort_key.h"
#include "exec/pipeline/breaker.h"
#include "expression/expression.h"

namespace tenon::exec {

// The expressions read the input by position.
struct SorterSpec {
  expression::Exprs keys;
  std::vector<Direction> directions;
  expression::Exprs output;
  std::optional<uint64_t> limit;  // only this many rows are kept
};

[[nodiscard]] Breaker make_sorter(SorterSpec spec, cache::CacheRoom room);

}  // namespace tenon::exec
