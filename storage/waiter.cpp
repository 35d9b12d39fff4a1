#include "storage/waiter.h"

#include <map>
#include <set>

#include "core/random_id.h"

namespace tenon::storage {

Waiter::Waiter(Descriptor file, ByteLock wanted)
    : file_(std::move(file)), own_{random_id(), wanted.begin, wanted.end, wanted.is_exclusive ? 1 : 0} {
  while (!lock_of(place_).try_take(file_)) ++place_;
  publish();
}

void Waiter::publish() const {
  if (pwrite(file_.get(), &own_, sizeof(own_), place_ * int64_t{sizeof(own_)}) < 0)
    throw system_error("write to the file of locks", errno);
}

// Nobody lets go of a lock while waiting, so what a record says holds for as long as both of its waits last.
bool Waiter::must_give_way(std::span<const ByteLock> held) {
  std::map<int64_t, Record> others;
  Record record;
  for (int64_t place = 0; pread(file_.get(), &record, sizeof(record), place * int64_t{sizeof(record)}) > 0; ++place) {
    if (lock_of(place).is_barred(file_)) others.emplace(record.id, record);
  }
  own_.kept_waiting = {};
  for (size_t count = 0; const auto& [id, other] : others) {
    const ByteLock wanted{other.wanted_begin, other.wanted_end, other.wants_exclusive != 0};
    if (count < own_.kept_waiting.size() &&
        std::ranges::any_of(held, [&](const ByteLock& lock) { return lock.excludes(wanted); }))
      own_.kept_waiting[count++] = id;
  }
  publish();
  std::set<int64_t> seen;
  for (std::vector<const Record*> pending{&own_}; !pending.empty();) {
    const Record& next = *pending.back();
    pending.pop_back();
    for (const int64_t id : next.kept_waiting) {
      if (id == own_.id) return true;
      // The circle's least id gives way.
      if (id > own_.id && others.contains(id) && seen.insert(id).second) pending.push_back(&others.at(id));
    }
  }
  return false;
}

}  // namespace tenon::storage
