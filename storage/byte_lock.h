// Locks on ranges of a file's bytes. They belong to one descriptor, so they part threads as well as processes, and they
// go with a process that is killed.
#pragma once

#include <fcntl.h>

#include <cerrno>

#include "core/error.h"
#include "io/descriptor.h"

namespace tenon::storage {

struct ByteLock {
  int64_t begin = 0;
  int64_t end = 0;
  bool is_exclusive = false;

  // The parts of the file `locks`: one for the readers' commits, one for those who wait, and the rest for tables.
  static constexpr int64_t kPartBytes = int64_t{1} << 42;
  static constexpr int64_t kPins = 0;
  static constexpr int64_t kWaiters = kPartBytes;
  static constexpr int64_t kTables = 2 * kPartBytes;

  [[nodiscard]] bool excludes(const ByteLock& other) const {
    return begin < other.end && other.begin < end && (is_exclusive || other.is_exclusive);
  }
  [[nodiscard]] bool covers(const ByteLock& other) const {
    return begin <= other.begin && other.end <= end && (is_exclusive || !other.is_exclusive);
  }

  [[nodiscard]] bool try_take(const Descriptor& file) const {
    flock request = as_request();
    if (fcntl(file.get(), F_OFD_SETLK, &request) == 0) return true;
    if (errno == EAGAIN || errno == EACCES) return false;
    throw system_error("lock a stored table", errno);
  }
  // Whether another descriptor has a lock that excludes this one.
  [[nodiscard]] bool is_barred(const Descriptor& file) const {
    flock request = as_request();
    return fcntl(file.get(), F_OFD_GETLK, &request) != 0 || request.l_type != F_UNLCK;
  }

 private:
  using flock = struct ::flock;  // NOLINT(readability-identifier-naming)

  [[nodiscard]] flock as_request() const {
    return {.l_type = static_cast<short>(is_exclusive ? F_WRLCK : F_RDLCK),
            .l_whence = SEEK_SET,
            .l_start = begin,
            .l_len = end - begin};
  }
};

}  // namespace tenon::storage
