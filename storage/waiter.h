#pragma once

#include <span>

#include "storage/byte_lock.h"

namespace tenon::storage {

// A transaction that waits for a lock. Each writes into the file of locks what it wants, and which of the others it
// keeps waiting, so that any of them can see a circle.
class Waiter {
 public:
  // `file` is a descriptor of its own.
  Waiter(Descriptor file, ByteLock wanted);

  // True for just one of those in a circle.
  [[nodiscard]] bool must_give_way(std::span<const ByteLock> held);

 private:
  struct Record {
    int64_t id = 0;  // of this one wait
    int64_t wanted_begin = 0;
    int64_t wanted_end = 0;
    int64_t wants_exclusive = 0;
    std::array<int64_t, 508> kept_waiting{};  // up to the first 0
  };

  [[nodiscard]] static ByteLock lock_of(int64_t place) {
    return {ByteLock::kWaiters + place, ByteLock::kWaiters + place + 1, true};
  }
  void publish() const;

  Descriptor file_;
  int64_t place_ = 0;
  Record own_;
};

}  // namespace tenon::storage
