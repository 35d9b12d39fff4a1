#pragma once

#include "exec/pipeline/pipeline.h"
#include "exec/progress.h"
#include "exec/scan/key_sieve.h"
#include "exec/scan/master_key_list.h"
#include "exec/scan/master_keys.h"
#include "exec/scan/master_wait.h"
#include "exec/scan/top_values.h"
#include "plan/node.h"

namespace tenon::exec {

// What a master that the scan waits for has for one of the table's columns.
struct ColumnKeys {
  size_t column = 0;
  std::shared_ptr<const MasterWait> wait;
  std::shared_ptr<const MasterKeys> keys;
  std::shared_ptr<const MasterKeyList> list;  // may be null; its other keys may be for this table too
  size_t key_in_list = 0;
};

struct ScanOptions {
  Meter& meter;  // with a memory account
  Progress& progress;
  std::shared_ptr<const Cancellation> cancellation;
  connectors::Rejects* rejects = nullptr;
  std::vector<ColumnKeys> master_keys;
  // Of masters that may end at any time.
  std::vector<std::pair<plan::ColumnIds, std::shared_ptr<const KeySieve>>> sieves;
  std::optional<std::pair<size_t, ScanTops>> tops;  // with the first key's column of the table
};

// Reads those columns of the rows that meet the conditions. `scan` outlives the Source.
[[nodiscard]] std::unique_ptr<Source> make_table_scan(const plan::Scan& scan, const plan::ColumnIds& output,
                                                      ScanOptions options);

}  // namespace tenon::exec
