#include "exec/pipeline/channel.h"

#include <map>
#include <utility>

namespace tenon::exec {

// The morsel whose turn it is flows straight through. Later ones wait in `ahead_`, which has a bound of its own so
// that it can never hold up the morsel that it waits for.
class Channel {
 public:
  explicit Channel(bool borrows) : borrows_(borrows && MemoryBudget::limit() >= 128 * kLargestCapacity) {}

  [[nodiscard]] bool borrows(const Batch& batch) const { return borrows_ && batch.size >= kBatchRows / 4; }

  Step push(Task& task, const Batch& batch) {
    std::unique_lock lock(mutex_);
    if (closed_) return Step::kDone;
    if (has_turn(task) ? ready_bytes_ >= capacity_ : ahead_bytes_ >= capacity_ || ready_bytes_ >= 2 * capacity_) {
      writers_.push_back(&task);
      return Step::kBlocked;
    }
    lock.unlock();
    Entry entry{batch, kBorrowedBytes};
    if (!borrows(batch)) {
      entry.batch = batch.compacted();
      entry.bytes = entry.batch.byte_size() + kBatchOverhead;
    }
    lock.lock();
    if (closed_) return Step::kDone;
    if (!has_turn(task)) {
      ahead_bytes_ += entry.bytes;
      ahead_[task.morsel].entries.push_back(std::move(entry));
      return Step::kNeedInput;
    }
    make_ready(std::move(entry));
    wake(lock, true, false);
    return Step::kNeedInput;
  }

  bool needs_rows(Task& task) {
    const std::scoped_lock lock(mutex_);
    if (!ready_.empty()) writers_.push_back(&task);
    return ready_.empty();
  }

  void end_morsel(uint64_t morsel) {
    std::unique_lock lock(mutex_);
    ahead_[morsel].ended = true;
    if (morsel != turn_) return;
    for (auto next = ahead_.begin(); next != ahead_.end() && next->first == turn_;) {
      release(next->second);
      if (next->second.ended) ++turn_;
      next = ahead_.erase(next);
    }
    wake(lock, !ready_.empty(), true);
  }

  void end_writer(size_t writer_count) {
    std::unique_lock lock(mutex_);
    if (++ended_writers_ < writer_count) return;
    for (auto& [number, morsel] : ahead_) release(morsel);
    ended_ = true;
    wake(lock, true, false);
  }

  Pull pull(Waker& waker, Batch& output) {
    std::unique_lock lock(mutex_);
    if (ready_.empty()) {
      if (ended_ || closed_) return Pull::kDone;
      readers_.push_back(&waker);
      return Pull::kBlocked;
    }
    output = std::move(ready_.front().batch);
    ready_bytes_ -= ready_.front().bytes;
    ready_.pop_front();
    wake(lock, false, ready_bytes_ <= capacity_ / 2);
    return Pull::kRows;
  }

  void close() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    ready_.clear();
    wake(lock, true, true);
  }

 private:
  static constexpr size_t kBatchOverhead = kKilobyte;
  static constexpr size_t kBorrowedBytes = 128 * kKilobyte;  // a guess; the scan accounts for its own buffers
  static constexpr size_t kLargestCapacity = 2 * kMegabyte;
  struct Entry {
    Batch batch;
    size_t bytes = 0;
  };
  struct Morsel {
    std::vector<Entry> entries;
    bool ended = false;
  };

  [[nodiscard]] bool has_turn(const Task& task) const { return task.morsel == turn_ || task.morsel == Task::kNoMorsel; }

  void make_ready(Entry entry) {
    ready_bytes_ += entry.bytes;
    ready_.push_back(std::move(entry));
  }

  void release(Morsel& morsel) {
    for (Entry& entry : morsel.entries) {
      ahead_bytes_ -= entry.bytes;
      if (!closed_) make_ready(std::move(entry));
    }
    morsel.entries.clear();
  }

  void wake(std::unique_lock<std::mutex>& lock, bool readers, bool writers) {
    const std::vector<Waker*> woken_readers = readers ? std::exchange(readers_, {}) : std::vector<Waker*>();
    const std::vector<Waker*> woken_writers = writers ? std::exchange(writers_, {}) : std::vector<Waker*>();
    lock.unlock();
    for (Waker* waker : woken_readers) waker->wake();
    for (Waker* waker : woken_writers) waker->wake();
  }

  const size_t capacity_ = MemoryBudget::batch_bytes();
  const bool borrows_;
  std::mutex mutex_;
  std::deque<Entry> ready_;
  std::map<uint64_t, Morsel> ahead_;
  size_t ready_bytes_ = 0;
  size_t ahead_bytes_ = 0;
  uint64_t turn_ = 0;
  size_t ended_writers_ = 0;
  bool ended_ = false;
  bool closed_ = false;
  std::vector<Waker*> readers_;
  std::vector<Waker*> writers_;
};

namespace {

class ChannelWriter final : public Stage {
 public:
  explicit ChannelWriter(Channel& channel) : channel_(channel) {}

  Step push(Task& task, const Batch& input, Batch& /*output*/) override { return channel_.push(task, input); }
  bool needs_rows(Task& task) override { return channel_.needs_rows(task); }
  void end_morsel(Task& task) override { channel_.end_morsel(task.morsel); }
  Step finish(Task& task, Batch& /*output*/) override {
    channel_.end_writer(task.worker_count);
    return Step::kDone;
  }

 private:
  Channel& channel_;
};

}  // namespace

ChannelReader::ChannelReader(Scheduler& scheduler, Pipeline& producer, bool borrows)
    : scheduler_(scheduler), unstarted_producer_(&producer), channel_(std::make_shared<Channel>(borrows)) {
  producer.parts.push_back({make_operator<ChannelWriter>(channel_)});
  producer.ends_in_channel = true;
}

void ChannelReader::start() {
  if (unstarted_producer_ != nullptr) scheduler_.request(*std::exchange(unstarted_producer_, nullptr));
}

Pull ChannelReader::pull(Waker& waker, Batch& output) {
  start();
  return channel_->pull(waker, output);
}

void ChannelReader::close() {
  unstarted_producer_ = nullptr;
  if (channel_) channel_->close();
}

}  // namespace tenon::exec
