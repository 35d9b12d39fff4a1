#pragma once

#include <unordered_map>

#include "cache/batch_cache.h"
#include "exec/environment.h"
#include "exec/pipeline/channel.h"

namespace tenon::exec {

// The rows that the WorkTable nodes of a recursive query's round read, by the table's number.
using WorkTables = std::unordered_map<uint32_t, std::shared_ptr<const cache::BatchCache>>;

class LookupCache;
// The caches that the rounds of a recursive query share, by their Joiner.
using KeptSides = std::unordered_map<const plan::Node*, std::shared_ptr<LookupCache>>;

// A running plan. It works ahead of its reader only as far as a bounded queue allows, and stops when it goes.
class Execution {
 public:
  Execution(Environment& environment, const plan::Node& root, const plan::ColumnIds& columns,
            const WorkTables& work_tables = {}, KeptSides* kept_sides = nullptr);

  // Nothing at the end. Throws the query's error.
  [[nodiscard]] std::optional<Batch> next();

 private:
  Environment& environment_;
  Scheduler scheduler_;
  bool must_drain_ = false;
  std::optional<ChannelReader> result_;
};

}  // namespace tenon::exec
