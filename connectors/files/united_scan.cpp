#include "connectors/files/united_scan.h"

#include <deque>
#include <future>
#include <mutex>

#include "core/interrupts.h"
#include "source/value_range.h"

namespace tenon::connectors::files {
namespace {

// One file while it is being read.
struct OpenPart {
  std::shared_ptr<const Part> part;
  std::unique_ptr<Scan> scan;
  std::vector<std::optional<size_t>> positions;  // in its request, by position in the united one
  uint64_t first_morsel = 0;
};

class UnitedScan final : public Scan {
 public:
  UnitedScan(UnitedSource source, ScanRequest request, MemoryAccount& memory)
      : source_(std::move(source)), request_(std::move(request)), memory_(memory.shared_from_this()) {}

  [[nodiscard]] size_t useful_readers() const override { return request_.max_readers; }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override;

  [[nodiscard]] size_t column_at(size_t position) const { return request_.columns[position]; }
  [[nodiscard]] const Column& column(size_t position) const { return source_.columns[column_at(position)]; }

  // A file that has one more morsel for the caller; null at the end. Small files cost more to open than to read, so
  // a caller that finds the next one being opened opens the one after it.
  std::shared_ptr<OpenPart> claim_morsel() {
    std::unique_lock lock(mutex_);
    while (!current_ || !current_->scan->has_morsel(claimed_ - current_->first_morsel)) {
      const bool can_open = next_file_ < source_.members.list.files.size() && ahead_.size() < request_.max_readers;
      if (can_open &&
          (ahead_.empty() || ahead_.front().wait_for(std::chrono::seconds(0)) != std::future_status::ready)) {
        std::packaged_task<std::shared_ptr<OpenPart>()> task([this, file = next_file_++] { return open(file); });
        ahead_.push_back(task.get_future().share());
        lock.unlock();
        task();
        lock.lock();
        continue;
      }
      if (ahead_.empty()) return nullptr;
      current_ = ahead_.front().get();
      ahead_.pop_front();
      if (current_) current_->first_morsel = claimed_;
    }
    ++claimed_;
    return current_;
  }

 private:
  [[nodiscard]] std::shared_ptr<OpenPart> open(size_t file) const {
    check_interrupts();
    const auto fails = [](const Filter& filter, const Value& constant) {
      return !ValueRange::of(constant).may_pass(filter);
    };
    for (const Filter& filter : request_.filters) {
      if (source_.is_constant[filter.column] &&
          fails(filter, source_.members.constant_of(file, source_.columns[filter.column])))
        return nullptr;
    }
    auto opened = std::make_shared<OpenPart>(OpenPart{source_.part(file)});
    const Part& part = *opened->part;
    ScanRequest own{
        .max_readers = request_.max_readers, .cancellation = request_.cancellation, .rejects = request_.rejects};
    for (Filter filter : request_.filters) {
      const std::optional<size_t> position = part.positions[filter.column];
      if (!position && fails(filter, part.constants[filter.column])) return nullptr;
      if (!position || part.table->describe().columns[*position].type != source_.columns[filter.column].type) continue;
      filter.column = *position;
      if (part.table->support(filter) != Support::kNone) own.filters.push_back(std::move(filter));
    }
    if (const std::optional<size_t> position = request_.cutoff ? part.positions[request_.cutoff->column] : std::nullopt;
        position && part.table->describe().columns[*position].type == source_.columns[request_.cutoff->column].type) {
      own.cutoff.emplace(*request_.cutoff).column = *position;
    }
    for (const size_t column : request_.columns) {
      opened->positions.push_back(part.positions[column] ? std::optional(own.columns.size()) : std::nullopt);
      if (part.positions[column]) own.columns.push_back(*part.positions[column]);
    }
    opened->scan = part.table->scan(own, *memory_);
    return opened;
  }

  UnitedSource source_;
  ScanRequest request_;
  std::shared_ptr<MemoryAccount> memory_;
  std::mutex mutex_;
  size_t next_file_ = 0;
  std::deque<std::shared_future<std::shared_ptr<OpenPart>>> ahead_;  // null for a file that is passed over
  std::shared_ptr<OpenPart> current_;
  uint64_t claimed_ = 0;
};

class UnitedReader final : public Reader {
 public:
  explicit UnitedReader(UnitedScan& scan) : scan_(scan) {}

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    const std::shared_ptr<OpenPart> claimed = scan_.claim_morsel();
    if (claimed != open_) {
      reader_.reset();
      open_ = claimed;
      if (open_) reader_ = open_->scan->make_reader();
    }
    return open_ ? std::optional(open_->first_morsel + reader_->next_morsel().value()) : std::nullopt;
  }

  [[nodiscard]] size_t next_rows() override { return size_ = reader_->next_rows(); }

  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    const Part& part = *open_->part;
    const std::optional<size_t> own = open_->positions[position];
    return to_united_type(
        own ? reader_->column(*own, rows)
            : Vector::constant(part.constants[scan_.column_at(position)], rows ? rows->size() : size_),
        scan_.column(position), part.shown);
  }

 private:
  UnitedScan& scan_;
  std::shared_ptr<OpenPart> open_;
  std::unique_ptr<Reader> reader_;
  size_t size_ = 0;
};

std::unique_ptr<Reader> UnitedScan::make_reader() { return std::make_unique<UnitedReader>(*this); }

}  // namespace

std::unique_ptr<Scan> make_united_scan(UnitedSource source, const ScanRequest& request, MemoryAccount& memory) {
  return std::make_unique<UnitedScan>(std::move(source), request, memory);
}

}  // namespace tenon::connectors::files
