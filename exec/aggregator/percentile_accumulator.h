#pragma once

#include "cache/cache_room.h"
#include "expression/aggregates/percentiles.h"

namespace tenon::exec {

// Takes a call's rows in any order, and finds the few values that decide it without a sort. A large group spills.
[[nodiscard]] std::unique_ptr<expression::Accumulator> make_percentile_accumulator(expression::Percentiles percentiles,
                                                                                   bool descending,
                                                                                   cache::CacheRoom room);

}  // namespace tenon::exec
