#include "connectors/files/file_set_scan.h"

#include <deque>
#include <future>
#include <mutex>
#include <utility>

#include "core/interrupts.h"

namespace tenon::connectors::files {
namespace {

struct FileScan {
  std::unique_ptr<Scan> scan;
  uint64_t first_morsel = 0;
  std::unique_ptr<Fetch> tail;
};

// The right to one more morsel of a file. It has no file at the end of them all.
struct Claim {
  std::shared_ptr<FileScan> file;
  std::unique_ptr<Fetch> bytes;
};

class FileSetScan : public Scan {
 public:
  FileSetScan(FileSet files, size_t max_readers) : files_(std::move(files)), max_readers_(max_readers) {}

  [[nodiscard]] size_t useful_readers() const override { return max_readers_; }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override;
  // Nothing while the next morsel has not arrived, as with Reader::is_ready. Without `sleep`, reading it will wait.
  [[nodiscard]] virtual std::optional<Claim> claim(const Fetch::Sleep& sleep) = 0;

 protected:
  [[nodiscard]] std::shared_ptr<FileScan> open(size_t file) const {
    check_interrupts();
    std::unique_ptr<Scan> scan = files_.open(file);
    return scan ? std::make_shared<FileScan>(FileScan{std::move(scan)}) : nullptr;
  }

  FileSet files_;
  size_t max_readers_;
  std::mutex mutex_;
  size_t next_file_ = 0;
};

// Small files cost more to open than to read, so a caller that finds the next one being opened opens the one after it.
class LocalFilesScan final : public FileSetScan {
 public:
  using FileSetScan::FileSetScan;

  [[nodiscard]] std::optional<Claim> claim(const Fetch::Sleep& /*sleep*/) override {
    std::unique_lock lock(mutex_);
    while (!current_ || !current_->scan->has_morsel(claimed_ - current_->first_morsel)) {
      const bool can_open = next_file_ < files_.size && ahead_.size() < max_readers_;
      if (can_open &&
          (ahead_.empty() || ahead_.front().wait_for(std::chrono::seconds(0)) != std::future_status::ready)) {
        std::packaged_task<std::shared_ptr<FileScan>()> task(
            [this, file = next_file_++] { return files_.name(file) ? open(file) : nullptr; });
        ahead_.push_back(task.get_future().share());
        lock.unlock();
        task();
        lock.lock();
        continue;
      }
      if (ahead_.empty()) return Claim();
      current_ = ahead_.front().get();
      ahead_.pop_front();
      if (current_) current_->first_morsel = claimed_;
    }
    ++claimed_;
    return Claim{current_};
  }

 private:
  std::deque<std::shared_future<std::shared_ptr<FileScan>>> ahead_;  // null for a file that is passed over
  std::shared_ptr<FileScan> current_;
  uint64_t claimed_ = 0;
};

// The footers of the next files are fetched first, and then the morsels of those that they have opened.
class RemoteFilesScan final : public FileSetScan {
 public:
  using FileSetScan::FileSetScan;

  [[nodiscard]] std::optional<Claim> claim(const Fetch::Sleep& sleep) override {
    const std::scoped_lock lock(mutex_);
    for (fetch_morsels(); morsels_.empty(); fetch_morsels()) {
      if (tails_.empty()) return Claim();
      if (sleep && tails_.front().bytes && !tails_.front().bytes->has_arrived(sleep)) return std::nullopt;
      open_next();
    }
    if (sleep && morsels_.front().bytes && !morsels_.front().bytes->has_arrived(sleep)) return std::nullopt;
    Claim next = std::move(morsels_.front());
    morsels_.pop_front();
    // A query that stops after a few rows should not have asked for much.
    budget_ = std::min(budget_ + budget_ / 2, most_budget_);
    if (next.bytes) fetch_morsels();
    return next;
  }

 private:
  struct Tail {
    size_t file;
    std::unique_ptr<Fetch> bytes;
  };

  void fetch_tails() {
    const size_t most = std::clamp<size_t>(budget_ / 2 / kFetchedTailBytes, 1, 32);
    for (; next_file_ < files_.size && tails_.size() < most; ++next_file_) {
      count_work();
      if (const std::optional<FileName> name = files_.name(next_file_))
        tails_.push_back({next_file_, fetch_tail(*name)});
    }
  }

  void open_next() {
    last_ = open(tails_.front().file);
    if (last_) last_->first_morsel = listed_;
    if (last_) last_->tail = std::move(tails_.front().bytes);
    tails_.pop_front();
  }

  void fetch_morsels() {
    constexpr size_t kMostMorsels = 256;
    size_t bytes = 0;
    for (size_t i = 0; bytes < budget_ && i < kMostMorsels; ++i) {
      if (i == morsels_.size() && !list_morsel()) return;
      // Without a Fetch it may be of a stream, which is not to be read far ahead.
      if (!morsels_[i].bytes) return;
      static_cast<void>(morsels_[i].bytes->has_arrived(nullptr));
      bytes += morsels_[i].bytes->bytes();
      // An open file takes memory too.
      if (i > 0 && morsels_[i].file != morsels_[i - 1].file) bytes += kFetchedTailBytes;
    }
  }

  bool list_morsel() {
    for (fetch_tails(); !last_ || !last_->scan->has_morsel(listed_ - last_->first_morsel); fetch_tails()) {
      if (tails_.empty() || (tails_.front().bytes && !tails_.front().bytes->has_arrived(nullptr))) return false;
      open_next();
    }
    morsels_.push_back({last_, last_->scan->fetch(listed_ - last_->first_morsel)});
    ++listed_;
    return true;
  }

  size_t most_budget_ = std::min(MemoryBudget::limit() / 12, 64 * kMegabyte);
  size_t budget_ = std::min(most_budget_, 32 * kMegabyte);
  std::deque<Tail> tails_;
  std::shared_ptr<FileScan> last_;
  std::deque<Claim> morsels_;
  uint64_t listed_ = 0;
};

class FileSetReader final : public Reader {
 public:
  explicit FileSetReader(FileSetScan& scan) : scan_(scan) {}

  [[nodiscard]] bool is_ready(const Sleep& sleep) override {
    current_.bytes.reset();
    if (!next_) next_ = scan_.claim(sleep);
    return next_.has_value();
  }

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    TENON_CHECK(is_ready(nullptr));
    const bool is_other_file = next_->file != current_.file;
    if (is_other_file) reader_.reset();
    current_ = *std::exchange(next_, std::nullopt);
    if (!current_.file) return std::nullopt;
    if (is_other_file) reader_ = current_.file->scan->make_reader();
    return current_.file->first_morsel + reader_->next_morsel().value();
  }

  [[nodiscard]] size_t next_rows() override { return reader_->next_rows(); }
  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    return reader_->column(position, rows);
  }

 private:
  FileSetScan& scan_;
  std::optional<Claim> next_;
  Claim current_;
  std::unique_ptr<Reader> reader_;
};

std::unique_ptr<Reader> FileSetScan::make_reader() { return std::make_unique<FileSetReader>(*this); }

}  // namespace

std::unique_ptr<Scan> scan_in_turn(FileSet files, size_t max_readers) {
  std::optional<FileName> first;
  for (size_t file = 0; file < files.size && !first; ++file) first = files.name(file);
  if (!first) files.size = 0;
  if (first && first->is_remote()) return std::make_unique<RemoteFilesScan>(std::move(files), max_readers);
  return std::make_unique<LocalFilesScan>(std::move(files), max_readers);
}

std::unique_ptr<Scan> with_read_ahead(std::unique_ptr<Scan> scan) {
  if (!scan->is_remote_file()) return scan;
  const size_t readers = scan->useful_readers();
  const auto only = std::make_shared<std::unique_ptr<Scan>>(std::move(scan));
  return std::make_unique<RemoteFilesScan>(
      FileSet{1, [](size_t /*file*/) { return FileName(); }, [only](size_t /*file*/) { return std::move(*only); }},
      readers);
}

}  // namespace tenon::connectors::files
