#include "storage/counter.h"

#include <fcntl.h>
#include <sys/file.h>

#include "cache/file.h"
#include "core/error.h"

namespace tenon::storage {
namespace {

constexpr const char* kCountersFile = "sequences";

struct CounterRecord {
  int64_t id = 0;
  int64_t changes = 0;
  int64_t last = 0;
  int64_t is_called = 0;
  uint64_t checksum = 0;

  [[nodiscard]] uint64_t due_checksum() const {
    return cache::checksum({reinterpret_cast<const char*>(this), offsetof(CounterRecord, checksum)});
  }
};

void lock_counters(const Descriptor& file, int mode) {
  while (flock(file.get(), mode) != 0) {
    if (errno != EINTR) throw system_error("lock the file of sequences", errno);
  }
}

}  // namespace

Counter::State Counter::known_state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

// Leaves offset_ at its record, or at the end.
void Counter::catch_up(const Descriptor& file) {
  CounterRecord record;
  const auto read_record = [&] {
    const ssize_t bytes = pread(file.get(), &record, sizeof(record), offset_);
    if (bytes < 0) throw system_error("read the file of sequences", errno);
    return bytes == sizeof(record);
  };
  if (!read_record() || record.id != id_) {
    for (offset_ = 0; read_record() && record.id != id_;) offset_ += sizeof(record);
  }
  if (record.id == id_ && record.checksum == record.due_checksum() && record.changes > state_.changes)
    state_ = {record.changes, record.last, record.is_called != 0};
}

Counter::State Counter::current_state() {
  const std::scoped_lock lock(mutex_);
  const Descriptor file(folder_ ? open((folder_->path() / kCountersFile).c_str(), O_RDONLY | O_CLOEXEC) : -1);
  if (!file) return state_;
  lock_counters(file, LOCK_SH);
  catch_up(file);
  return state_;
}

void Counter::change(const std::function<void(State&)>& edit) {
  const std::scoped_lock lock(mutex_);
  const Descriptor file = folder_ ? folder_->open_shared(kCountersFile) : Descriptor();
  if (file) {
    lock_counters(file, LOCK_EX);
    catch_up(file);
  }
  State changed = state_;
  edit(changed);
  CounterRecord record{id_, ++changed.changes, changed.last, changed.is_called ? 1 : 0};
  record.checksum = record.due_checksum();
  errno = ENOSPC;  // for a write that is cut short
  if (file && pwrite(file.get(), &record, sizeof(record), offset_) != sizeof(record))
    throw system_error("write the file of sequences", errno);
  state_ = changed;
}

}  // namespace tenon::storage
