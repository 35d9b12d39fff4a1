#pragma once

#include <atomic>
#include <vector>

#include "cache/cache_room.h"
#include "exec/pipeline/operator.h"

namespace tenon::exec {

// What EXPLAIN ANALYZE shows of one plan node.
struct Meter {
  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> rows_read = 0;    // by a scan, before its conditions and sieves
  std::atomic<uint64_t> nanoseconds = 0;  // summed over workers
  std::atomic<bool> swapped = false;      // a Joiner's detail became its master
  std::atomic<bool> reused = false;       // a Lookup's cache was there already
  std::string sql;                        // what a scan sent to its server
  std::shared_ptr<MemoryAccount> memory;
  std::shared_ptr<cache::SpillArea> spill;
};

// A source, transforms and a sink. It starts when its rows are first needed.
struct Pipeline {
  struct Part {
    std::unique_ptr<Operator> op;
    Meter* meter = nullptr;
  };

  std::unique_ptr<Source> source;
  Meter* source_meter = nullptr;
  std::vector<Part> parts;
  // These run to their end first, one after another.
  std::vector<Pipeline*> dependencies;
  bool ends_in_channel = false;
  bool has_master_beside = false;  // one master is read at the same time as the source; any others come in turn
};

}  // namespace tenon::exec
