// Takes the keys of Joiners' masters to the Scans that the plan has named for them.
#pragma once

#include "exec/environment.h"
#include "exec/pipeline/scheduler.h"
#include "exec/scan/table_scan.h"

namespace tenon::exec {

class KeySending {
 public:
  KeySending(const plan::ColumnTable& columns, Scheduler& scheduler) : columns_(columns), scheduler_(scheduler) {}

  // Call before any part of the tree is built, as a Scan may be built before the Joiner that it takes keys from.
  void add_joiners(const plan::Node& tree);
  // Adds the stages that see the keys to the master's pipeline.
  void collect(const plan::Node& joiner, Pipeline& master);
  // Calling the result lets every Scan go on without the master's keys.
  [[nodiscard]] std::function<void()> releaser(const plan::Node& joiner);
  // Gives the Scan's options its keys, and returns the pipelines that it must wait for.
  [[nodiscard]] std::vector<Pipeline*> deliver(const plan::Scan& scan, ScanOptions& options);

 private:
  struct Sender {
    std::vector<std::unique_ptr<Operator>> collectors;
    std::shared_ptr<MasterWait> wait;
    Pipeline* waiting = nullptr;  // ends when the wait does
  };
  struct Sent {
    Pipeline* awaited;  // may be null
    std::optional<ColumnKeys> keys;
    std::shared_ptr<const KeySieve> sieve;
    plan::ColumnIds sieved;
  };

  void add_joiner(const plan::Node& node);

  const plan::ColumnTable& columns_;
  Scheduler& scheduler_;
  std::unordered_map<const plan::Node*, Sender> senders_;
  std::unordered_multimap<plan::ColumnId, Sent> sent_;  // by a column of its Scan
};

}  // namespace tenon::exec
