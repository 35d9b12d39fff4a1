#include "formats/text/scan.h"

#include "core/error.h"
#include "formats/text/convert.h"
#include "formats/text/margins.h"
#include "formats/text/morsels.h"
#include "source/rejects.h"

namespace tenon::connectors::text {
namespace {

class TextScan final : public Scan {
 public:
  TextScan(ScanPlan plan, MemoryAccount& memory)
      : plan_(std::move(plan)),
        memory_(memory.shared_from_this()),
        file_(plan_.source.open(look_back_for(plan_.max_readers, plan_.morsel_bytes))),
        morsels_(*file_, plan_.source.layout, plan_.morsel_bytes) {
    for (const std::vector<ColumnFormat>* formats : {&plan_.formats, &plan_.declared}) {
      for (const ColumnFormat& format : *formats) fields_.push_back(format.field);
    }
  }

  [[nodiscard]] size_t useful_readers() const override {
    return std::clamp<uint64_t>(morsels_.estimated_count(), 1, plan_.max_readers);
  }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override;
  [[nodiscard]] bool has_morsel(uint64_t number) const override { return morsels_.has(number); }
  [[nodiscard]] bool is_remote_file() const override { return file_->is_remote(); }
  // A morsel is too small for a request of its own, so several share a block.
  [[nodiscard]] std::unique_ptr<Fetch> fetch(uint64_t morsel) override {
    const uint64_t block = std::clamp(MemoryBudget::limit() / 64, kUsualMorselBytes, 2 * kMegabyte);
    const uint64_t first = (std::max<uint64_t>(morsels_.begin_of(morsel), 1) - 1) / block;
    const uint64_t last = (morsels_.begin_of(morsel + 1) + kFirstOverlap) / block;
    return file_->fetch({{first * block, (last - first + 1) * block}});
  }

  [[nodiscard]] const ScanPlan& plan() const { return plan_; }
  [[nodiscard]] std::unique_ptr<Chunk> make_chunk() const {
    return plan_.source.make_chunk(*file_, plan_.source.layout, fields_, *memory_);
  }

  std::optional<uint64_t> load_next_morsel(Chunk& chunk) {
    if (plan_.cancellation) plan_.cancellation->check();
    const std::optional<uint64_t> morsel = morsels_.load_next(chunk);
    if (morsel && chunk.sees_end() && plan_.check_end) plan_.check_end(*file_);
    return morsel;
  }

  void count_checked_morsel() {
    if (++checked_morsels_ == morsels_.count()) plan_.on_all_checked();
  }

 private:
  ScanPlan plan_;
  std::shared_ptr<MemoryAccount> memory_;
  std::unique_ptr<File> file_;
  std::vector<uint32_t> fields_;
  Morsels morsels_;
  std::atomic<uint64_t> checked_morsels_ = 0;
};

class TextReader final : public Reader {
 public:
  explicit TextReader(TextScan& scan)
      : scan_(scan), plan_(scan.plan()), chunk_(scan.make_chunk()), is_owed_check_(plan_.formats.size()) {}

  [[nodiscard]] std::optional<uint64_t> next_morsel() override {
    const std::optional<uint64_t> morsel = scan_.load_next_morsel(*chunk_);
    if (!morsel) return std::nullopt;
    chunk_->confirm_columns();
    chunk_->list_rows();
    if (plan_.check_margins && chunk_->may_hold_totals() && shows_margins(*chunk_, plan_.source.layout, false))
      plan_.check_margins();
    rows_left_ = chunk_->rows();
    faults_left_ = chunk_->faults();
    records_ = {};
    owns_rejects_.reset();
    is_in_morsel_ = true;
    return morsel;
  }

  [[nodiscard]] size_t next_rows() override {
    for (const size_t position : plan_.unchecked) {
      if (is_owed_check_[position]) check_column(*chunk_, records_, plan_.formats[position]);
      is_owed_check_[position] = true;
    }
    do {
      records_ = rows_left_.first(std::min(rows_left_.size(), kBatchRows));
      rows_left_ = rows_left_.subspan(records_.size());
      pass_faults_before(rows_left_.empty() ? UINT32_MAX : rows_left_[0]);
      if (plan_.rejects != nullptr) reject_bad_values();
    } while (records_.empty() && !rows_left_.empty());
    if (records_.empty() && std::exchange(is_in_morsel_, false)) scan_.count_checked_morsel();
    return records_.size();
  }

  [[nodiscard]] Vector column(size_t position, std::optional<Rows> rows) override {
    const ColumnFormat& format = plan_.formats[position];
    // Converting a value costs little more than checking it.
    if (!rows || (is_owed_check_[position] && rows->size() * 8 > records_.size())) {
      is_owed_check_[position] = false;
      const Vector all = convert_column(*chunk_, records_, format);
      return rows ? all.take(*rows) : all;
    }
    chosen_.resize(rows->size());
    for (size_t i = 0; i < rows->size(); ++i) chosen_[i] = records_[(*rows)[i]];
    return convert_column(*chunk_, chosen_, format);
  }

 private:
  void pass_faults_before(uint32_t end) {
    for (; !faults_left_.empty() && faults_left_[0] < end; faults_left_ = faults_left_.subspan(1)) {
      if (plan_.rejects == nullptr) throw chunk_->error_of(faults_left_[0]);
      reject(faults_left_[0], chunk_->error_of(faults_left_[0]));
    }
  }

  void reject_bad_values() {
    accepted_.assign(records_.begin(), records_.end());
    for (const ColumnFormat& format : plan_.declared) {
      Selection bad;
      check_column(*chunk_, accepted_, format, &bad);
      std::ranges::sort(bad);
      for (const uint32_t& record : bad) {
        try {
          check_column(*chunk_, {&record, 1}, format);
        } catch (const Error& error) {
          reject(record, error);
        }
      }
      std::erase_if(accepted_, [&](uint32_t record) { return std::ranges::binary_search(bad, record); });
    }
    records_ = accepted_;
  }

  void reject(uint32_t record, const Error& error) {
    // Another scan of the file may have reported this morsel's.
    if (!owns_rejects_)
      owns_rejects_ = plan_.rejects->claim(plan_.table + '/' + plan_.source.name.shown, chunk_->next_start());
    if (*owns_rejects_) plan_.rejects->add(plan_.table, error.message(), chunk_->readable_text_of(record));
  }

  TextScan& scan_;
  const ScanPlan& plan_;
  std::unique_ptr<Chunk> chunk_;
  std::optional<bool> owns_rejects_;
  bool is_in_morsel_ = false;
  Rows rows_left_;
  Rows faults_left_;
  Rows records_;                     // the current rows
  std::vector<bool> is_owed_check_;  // by position, in those
  Selection accepted_;
  Selection chosen_;
};

std::unique_ptr<Reader> TextScan::make_reader() { return std::make_unique<TextReader>(*this); }

}  // namespace

std::unique_ptr<Scan> make_scan(ScanPlan plan, MemoryAccount& memory) {
  return std::make_unique<TextScan>(std::move(plan), memory);
}

}  // namespace tenon::connectors::text
