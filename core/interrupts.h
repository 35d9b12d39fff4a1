// The checks at which a statement stops when it is cancelled, times out or runs out of memory.
//
// Every loop whose length a user controls reaches one. They do nothing on a thread that works for no statement.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tenon {

class MemoryPool;
struct StatementContext;

namespace internal {

struct ThreadState {
  const StatementContext* statement = nullptr;
  MemoryPool* pool = nullptr;
  int64_t unreported_bytes = 0;  // taken from `pool`, which is told in steps because threads share its counter
  int64_t work_until_check = 0;
};

inline constinit thread_local ThreadState thread_state;

}  // namespace internal

// Throws an Interruption if the statement must stop. It takes some tens of nanoseconds.
void check_interrupts();

// Call before a commit. A statement whose change has been made must not report that it was stopped, so count_work()
// checks no more.
inline void finish_regardless() { internal::thread_state.work_until_check = INT64_MAX / 2; }

// For tight loops: checks once enough work has been done. A unit is about what it takes to handle one byte.
inline void count_work(size_t units = 1) {
  if ((internal::thread_state.work_until_check -= static_cast<int64_t>(units)) < 0) [[unlikely]]
    check_interrupts();
}

// The same for the tightest of them, which give the number of their turn. It counts only once in many turns.
constexpr void count_turn(size_t turn) {
  constexpr size_t kTurns = size_t{64} << 10;
  if (turn % kTurns == kTurns - 1) [[unlikely]]
    count_work(kTurns);
}

}  // namespace tenon
