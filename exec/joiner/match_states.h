#pragma once

#include <map>

#include "cache/cache_room.h"
#include "vector/vector.h"

namespace tenon::exec {

// The MatchState of each row of numbered batches, for a join that meets them again and again. It takes two bits a row,
// nothing for a batch without a match, and goes to cache files past a small share of the room. Thread-safe.
class MatchStates {
 public:
  explicit MatchStates(const cache::CacheRoom& room);

  // Adds to what is known of the batch's rows.
  void add(size_t batch, std::span<const uint8_t> states);
  void load(size_t batch, std::span<uint8_t> states) const;
  void forget(size_t batch);

 private:
  static constexpr size_t kRowsInByte = 4;
  using Packed = std::array<uint8_t, kBatchRows / kRowsInByte>;
  // One of the two.
  struct Page {
    std::unique_ptr<Packed> resident;
    cache::SpilledBlock spilled;

    [[nodiscard]] Packed read() const;
  };

  size_t most_bytes_;
  mutable std::mutex mutex_;
  Reservation memory_;
  cache::BlockWriter writer_;
  std::map<size_t, Page> pages_;
};

}  // namespace tenon::exec
