#pragma once

#include "exec/joiner/hash_table.h"

namespace tenon::exec {

// Joins one batch of detail rows to a hash table, a batch of output at a time.
class HashProbe {
 public:
  // The arguments stay valid until done(). `rows` have keys.
  void start(const HashTable& table, const Batch& detail, size_t key_count, const uint64_t* hashes, Rows rows);
  [[nodiscard]] bool done() const { return open_.empty(); }
  [[nodiscard]] Batch next(const Matcher& matcher, uint8_t* detail_states);

 private:
  const HashTable* table_ = nullptr;
  const Batch* detail_ = nullptr;
  Selection open_;  // the detail rows that have more master rows to meet
  std::array<MasterRef, kBatchRows> next_master_;
  Pairs pairs_;
};

}  // namespace tenon::exec
