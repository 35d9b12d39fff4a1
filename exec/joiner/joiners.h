// The Joiner's algorithms. The master is cached, and the detail streams past it.
#pragma once

#include <functional>

#include "cache/cache_room.h"
#include "exec/joiner/join_spec.h"
#include "exec/pipeline/channel.h"

namespace tenon::exec {

struct JoinerOptions {
  JoinSpec spec;
  size_t master_side = 1;
  cache::CacheRoom room;
  size_t threads = 1;
  bool is_small = false;      // the master is expected to be, so many partitions would only cost time
  double expected_bytes = 0;  // of the master, when cached
  // Starts the master's pipeline, where the detail's does not depend on it. It may be called again.
  std::function<void()> start_master = [] {};
  std::function<void()> on_swap = [] {};  // the master then ends only as the detail's pipeline takes its rows
  bool starts_with_detail = false;        // rather than when the first detail row arrives
};

// `master` ends the master's pipeline, and `detail` is a part of the detail's.
struct JoinerParts {
  std::unique_ptr<Operator> master;
  std::unique_ptr<Operator> detail;
};

// Hybrid hash: only the partitions that do not fit go to cache files. It promises no order.
[[nodiscard]] JoinerParts make_hash_joiner(JoinerOptions options);
// The same where the sizes are in doubt. If the detail ends first and is much the smaller, it becomes the master, and
// `swapped` is set. Not for a null-aware join.
[[nodiscard]] JoinerParts make_racing_joiner(JoinerOptions options, double expected_master_rows,
                                             double expected_detail_rows, std::atomic<bool>& swapped);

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

// The texts of a similarity join, as positions in each side's batches.
struct AlikeColumns {
  size_t master;
  size_t detail;
  double least_similarity;
  std::optional<uint32_t> most_edits;  // in its place
};

// The detail's pipeline depends on the master's.
// Block nested loop. With bounds it is a range join: a detail row meets only the master rows that lie within them.
// With `alike`, it meets only those that share enough trigrams with it.
[[nodiscard]] JoinerParts make_loop_joiner(JoinerOptions options, RangeColumns range,
                                           std::optional<AlikeColumns> alike);

struct MergeOrder {
  std::vector<bool> descending;     // for each key
  std::optional<size_t> kept_side;  // of a left or right join whose unmatched rows must lie in order too
};

// Both inputs are ordered on the keys, apart from rows with a NULL key. Pairs keep that order, and so do the rows of a
// join that gives no pairs.
[[nodiscard]] std::unique_ptr<Source> make_merge_joiner(JoinerOptions options, const MergeOrder& order,
                                                        ChannelReader master, ChannelReader detail);

}  // namespace tenon::exec
