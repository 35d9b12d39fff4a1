// Reads a file in parallel. Morsel n is the records that start within the n-th range of its bytes.
//
// Only the morsel before it knows where a morsel's first record starts, because a line break may lie within quotes.
// So a reader indexes its range from the likely start, then compares that with the true one, and indexes again if
// they differ. Handing the true start on is all that happens in turn.
#include "connectors/csv/scan.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "connectors/csv/convert.h"
#include "connectors/rejects.h"

namespace tenon::connectors::csv {
namespace {

// Passes each morsel's true start from the reader of the morsel before it.
class StartRelay {
 public:
  explicit StartRelay(uint64_t first_start) : start_(first_start) {}

  std::optional<uint64_t> peek(uint64_t morsel) {
    const std::scoped_lock lock(mutex_);
    return morsel_ == morsel ? std::optional(start_) : std::nullopt;
  }

  // Every earlier morsel is within a call of next_morsel, which ends in pass_on or fail.
  uint64_t wait(uint64_t morsel) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return morsel_ == morsel || failure_; });
    if (failure_) throw *failure_;
    return start_;
  }

  void pass_on(uint64_t next_start) {
    {
      const std::scoped_lock lock(mutex_);
      ++morsel_;
      start_ = next_start;
    }
    changed_.notify_all();
  }

  void fail(Error error) {
    {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::move(error);
    }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t morsel_ = 0;
  uint64_t start_;
  std::optional<Error> failure_;
};

class CsvScan final : public Scan {
 public:
  CsvScan(ScanPlan plan, MemoryAccount& memory)
      : plan_(std::move(plan)),
        memory_(memory.shared_from_this()),
        morsel_count_((plan_.file->size() - plan_.layout.data_start + plan_.morsel_bytes - 1) / plan_.morsel_bytes),
        relay_(plan_.layout.data_start) {}

  [[nodiscard]] size_t useful_readers() const override {
    return std::max<size_t>(std::min<uint64_t>(morsel_count_, plan_.max_readers), 1);
  }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override;

  [[nodiscard]] std::optional<uint64_t> morsel_count() const override { return morsel_count_; }

  [[nodiscard]] const ScanPlan& plan() const { return plan_; }

  std::optional<uint64_t> load_next_morsel(Chunk& chunk) {
    if (plan_.cancellation) plan_.cancellation->check();
    const uint64_t morsel = next_morsel_++;
    if (morsel >= morsel_count_) return std::nullopt;
    try {
      const uint64_t begin = plan_.layout.data_start + morsel * plan_.morsel_bytes;
      chunk.read(begin, begin + plan_.morsel_bytes);
      const std::optional<uint64_t> known = relay_.peek(morsel);
      const uint64_t assumed = known ? *known : chunk.likely_start();
      chunk.index_from(assumed);
      if (const uint64_t start = relay_.wait(morsel); start != assumed) chunk.index_from(start);
      if (!chunk.finish_last_record()) chunk.throw_unfinished();
      // Every earlier morsel has been read by now.
      if (morsel + 1 == morsel_count_) plan_.file->check_unchanged_since(plan_.file->stamp());
      relay_.pass_on(chunk.next_start());
    } catch (...) {
      relay_.fail(current_error());
      throw;
    }
    return morsel;
  }

 private:
  ScanPlan plan_;
  std::shared_ptr<MemoryAccount> memory_;
  uint64_t morsel_count_;
  std::atomic<uint64_t> next_morsel_ = 0;
  StartRelay relay_;
};

class CsvReader final : public Reader {
 public:
  CsvReader(CsvScan& scan, MemoryAccount& memory)
      : scan_(scan),
        plan_(scan.plan()),
        width_(scan.plan().layout.width()),
        chunk_(*scan.plan().file, scan.plan().layout.dialect, memory) {}

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    const std::optional<uint64_t> morsel = scan_.load_next_morsel(chunk_);
    if (!morsel) return std::nullopt;
    is_regular_ = plan_.rejects == nullptr && chunk_.is_regular(width_);
    if (is_regular_) chunk_.check_encoding();
    owns_rejects_.reset();
    next_field_ = 0;
    return morsel;
  }

  [[nodiscard]] size_t next_rows() override {
    if (is_regular_) {
      take_regular_records();
      return records_.size();
    }
    do {
      take_checked_records();
      if (plan_.rejects != nullptr) reject_bad_values();
    } while (records_.empty() && next_field_ < chunk_.field_count());
    return records_.size();
  }

  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    if (rows) {
      chosen_.resize(rows->size());
      for (size_t i = 0; i < rows->size(); ++i) chosen_[i] = records_[(*rows)[i]];
    }
    return convert_column(chunk_, rows ? chosen_ : records_, plan_.formats[position]);
  }

 private:
  void take_regular_records() {
    const uint32_t width = width_;
    uint32_t field = next_field_;
    records_.resize(std::min<size_t>((chunk_.field_count() - field) / width, kBatchRows));
    for (uint32_t& record : records_) record = std::exchange(field, field + width);
    next_field_ = field;
  }

  void take_checked_records() {
    records_.clear();
    while (next_field_ < chunk_.field_count() && records_.size() < kBatchRows) {
      const Record record = chunk_.record_at(next_field_);
      next_field_ += record.size;
      if (chunk_.is_blank(record)) continue;
      try {
        check(record);
        records_.push_back(record.first);
      } catch (const Error& error) {
        if (plan_.rejects == nullptr) throw;
        reject(record, error);
      }
    }
  }

  void reject_bad_values() {
    for (const ColumnFormat& format : plan_.declared) {
      Selection bad;
      static_cast<void>(convert_column(chunk_, records_, format, &bad));
      std::sort(bad.begin(), bad.end());
      for (const uint32_t& record : bad) {
        try {
          static_cast<void>(convert_column(chunk_, {&record, 1}, format));
        } catch (const Error& error) {
          reject({record, width_}, error);
        }
      }
      std::erase_if(records_, [&](uint32_t record) { return std::binary_search(bad.begin(), bad.end(), record); });
    }
  }

  [[nodiscard]] bool is_staged_fault(Record record) const {
    return plan_.layout.first_field > 0 && record.size > width_;
  }

  void reject(Record record, const Error& error) {
    if (!owns_rejects_)
      owns_rejects_ = plan_.rejects->claim(plan_.table + '/' + plan_.file->name(), chunk_.offset_of(0));
    if (!*owns_rejects_) return;
    std::string scratch;
    const uint32_t first = plan_.layout.first_field;
    plan_.rejects->add(plan_.table, error.message(),
                       is_staged_fault(record) ? chunk_.cell(record.first + 2, scratch).text
                                               : chunk_.text_of({record.first + first, record.size - first}));
  }

  void check(Record record) const {
    if (std::string scratch; is_staged_fault(record)) {
      throw Error(SqlState::kBadFileFormat, "{}: {}", chunk_.place(record.first),
                  chunk_.cell(record.first + 1, scratch).text);
    }
    chunk_.check_encoding(record);
    if (const std::optional<uint32_t> field = chunk_.find_text_after_quote(record)) {
      throw Error(SqlState::kBadFileFormat, "{}: text follows the closing quote of a field", chunk_.place(*field))
          .hint(
              "Close the quote, and double each quote within it. If quotes are plain characters in this file, set "
              "the option quote to ''.");
    }
    if (record.size == width_) return;
    throw Error(SqlState::kBadFileFormat, "{}: expected {} field{} but found {}", chunk_.place(record.first), width_,
                width_ == 1 ? "" : "s", record.size)
        .detail("The delimiter is {:?}.", chunk_.dialect().delimiter)
        .hint("Put quotes around a value that holds the delimiter, or set the option delimiter or skip.");
  }

  CsvScan& scan_;
  const ScanPlan& plan_;
  std::optional<bool> owns_rejects_;  // of this morsel; another scan of the file may have reported them
  uint32_t width_;
  Chunk chunk_;
  bool is_regular_ = false;
  uint32_t next_field_ = 0;
  Selection records_;  // the first fields of the current rows
  Selection chosen_;
};

std::unique_ptr<Reader> CsvScan::make_reader() { return std::make_unique<CsvReader>(*this, *memory_); }

}  // namespace

std::unique_ptr<Scan> make_scan(ScanPlan plan, MemoryAccount& memory) {
  return std::make_unique<CsvScan>(std::move(plan), memory);
}

}  // namespace tenon::connectors::csv
