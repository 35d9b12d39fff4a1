// The Joiner's algorithms. The master is cached, and the detail streams past it.
#pragma once

#include <utility>

#include "cache/cache_room.h"
#include "exec/joiner/join_spec.h"
#include "exec/pipeline/channel.h"

namespace tenon::exec {

struct JoinerOptions {
  JoinSpec spec;
  size_t master_side = 1;
  cache::CacheRoom room;
  size_t threads = 1;
  bool is_small = false;  // the master is expected to be, so many partitions would only cost time
};

// `master` ends the master's pipeline, on which the pipeline that holds `detail` depends.
struct JoinerParts {
  std::unique_ptr<Operator> master;
  std::unique_ptr<Operator> detail;
};

// Hybrid hash: only the partitions that do not fit go to cache files. It promises no order.
[[nodiscard]] JoinerParts make_hash_joiner(JoinerOptions options);

// Where a range join finds its comparisons, as positions in each side's batches.
struct RangeColumns {
  struct Bound {
    size_t master;
    size_t detail;
    bool master_is_lower;
    bool master_is_open;
    bool detail_is_open;
  };
  std::vector<Bound> bounds;                   // one or two; none for a plain nested loop
  std::optional<std::array<size_t, 2>> group;  // a bigint of the master and one of the detail
};

// Block nested loop. With bounds it is a range join: a detail row meets only the master rows that lie within them.
[[nodiscard]] JoinerParts make_loop_joiner(JoinerOptions options, RangeColumns range);

// Both inputs are ordered on the keys, apart from rows with a NULL key. An inner join keeps that order.
[[nodiscard]] std::unique_ptr<Source> make_merge_joiner(JoinerOptions options, const std::vector<bool>& descending,
                                                        ChannelReader master, ChannelReader detail);

}  // namespace tenon::exec
