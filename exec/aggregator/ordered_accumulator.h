#pragma once

#include "cache/cache_room.h"
#include "expression/function.h"

namespace tenon::exec {

// For an aggregate with ORDER BY: keeps the rows, and gives them to `inner` in order when a group is finished.
// Its arguments are a sort key, and then those of `inner`. A large group goes to cache files, in sorted runs.
[[nodiscard]] std::unique_ptr<expression::Accumulator> make_ordered_accumulator(expression::AccumulatorFactory inner,
                                                                                std::span<const Type> argument_types,
                                                                                cache::CacheRoom room);

// How many of its groups from `first`, up to `count`, have few enough rows to be finished at once. Those rows may lie
// in cache files, and be far more than the memory holds.
[[nodiscard]] size_t groups_within_batch(const expression::Accumulator& ordered, size_t first, size_t count);

}  // namespace tenon::exec
