#include "formats/text/hot_scan.h"

#include <condition_variable>

#include "core/in_parallel.h"
#include "core/interrupts.h"

namespace tenon::connectors::text {
namespace {

using HotRun = HotColumns::Run;

// Takes the morsels in their order from several threads, and cuts them into full blocks.
class RunMaker {
 public:
  explicit RunMaker(size_t columns) : runs_(columns) {}

  void add(uint64_t morsel, const std::vector<Batch>& batches) {
    std::unique_lock lock(mutex_);
    turned_.wait(lock, [&] { return next_morsel_ == morsel || has_failed_; });
    if (has_failed_) return;
    for (const Batch& batch : batches) {
      const size_t fitting = std::min(batch.size, kBatchRows - open_rows_);
      open_.push_back(batch.slice(0, fitting));
      if ((open_rows_ += fitting) == kBatchRows) end_block();
      if (fitting < batch.size) open_.push_back(batch.slice(fitting, open_rows_ = batch.size - fitting));
    }
    ++next_morsel_;
    turned_.notify_all();
  }

  void fail() {
    const std::scoped_lock lock(mutex_);
    has_failed_ = true;
    turned_.notify_all();
  }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  std::vector<HotRun> finish() {
    if (open_rows_ > 0) end_block();
    return std::move(runs_);
  }

 private:
  void end_block() {
    const Batch block = Batch::concatenate(std::exchange(open_, {}));
    for (size_t i = 0; i < runs_.size(); ++i) runs_[i].append(block.columns[i]);
    open_rows_ = 0;
  }

  std::mutex mutex_;
  std::condition_variable turned_;
  uint64_t next_morsel_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::vector<Batch> open_;
  size_t open_rows_ = 0;
  std::vector<HotRun> runs_;
};

std::vector<HotRun> read_runs(Scan& scan, size_t columns) {
  RunMaker maker(columns);
  run_in_parallel(scan.useful_readers(), [&] {
    try {
      const std::unique_ptr<Reader> reader = scan.make_reader();
      for (std::optional<uint64_t> morsel; !maker.has_failed() && (morsel = reader->next_morsel());) {
        check_interrupts();
        std::vector<Batch> batches;
        while (const size_t size = reader->next_rows()) {
          Batch& batch = batches.emplace_back(Batch{.size = size});
          for (size_t i = 0; i < columns; ++i) batch.columns.push_back(reader->column(i, std::nullopt));
        }
        maker.add(*morsel, batches);
      }
    } catch (...) {
      maker.fail();
      throw;
    }
  });
  return maker.finish();
}

size_t estimated_bytes(const Table& table, size_t column) {
  const Vector sample = table.sample(column);
  return sample.size() == 0 ? SIZE_MAX / 2
                            : static_cast<size_t>(table.estimated_rows() / static_cast<double>(sample.size()) *
                                                  static_cast<double>(sample.byte_size()));
}

}  // namespace

void note_whole_scan(HotColumns& hot, std::span<const size_t> columns) {
  if (!HotColumns::is_for_all_files()) return;
  for (const size_t column : columns) static_cast<void>(hot.use({0, column}));
}

std::unique_ptr<Scan> scan_hot_columns(const Table& table, HotColumns& hot, const ScanRequest& request,
                                       const std::function<std::unique_ptr<Scan>(const ScanRequest&)>& scan_file) {
  std::vector<std::shared_ptr<const HotRun>> runs;
  ScanRequest missing{.max_readers = request.max_readers, .cancellation = request.cancellation};
  size_t bytes = 0;
  for (const size_t column : request.columns) {
    if (!hot.has_been_used({0, column})) return nullptr;
    if (runs.emplace_back(hot.use({0, column}))) continue;
    missing.columns.push_back(column);
    if (!hot.wants({0, column}, bytes += estimated_bytes(table, column))) return nullptr;
  }
  if (missing.columns.empty()) return scan_runs(std::move(runs), request.max_readers);
  std::vector<HotRun> read;
  try {
    read = read_runs(*scan_file(missing), missing.columns.size());
  } catch (...) {
    // The fault may lie in a row that the query does not read, and the sample may have understated the size.
    if (current_error().state() == SqlState::kQueryCanceled) throw;
    for (const size_t column : missing.columns) hot.refuse({0, column});
    return nullptr;
  }
  for (size_t i = 0, next = 0; i < runs.size(); ++i) {
    if (!runs[i]) runs[i] = hot.keep({0, request.columns[i]}, std::move(read[next++]));
  }
  return scan_runs(std::move(runs), request.max_readers);
}

}  // namespace tenon::connectors::text
