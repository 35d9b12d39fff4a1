// The Sorter. Workers sort runs of their own rows by normalised keys, and the source merges the runs.
#include "exec/sorter/sorter.h"

#include "cache/row_arena.h"
#include "exec/pipeline/serial_source.h"
#include "expression/evaluate.h"

namespace tenon::exec {
namespace {

// Most comparisons end within the key's first 16 bytes, which lie here rather than in the row.
struct Entry {
  uint64_t high;
  uint64_t low;
  cache::Row row;
};

// A row holds its sort key and then its columns.
struct Setup {
  static std::vector<Type> row_types(const SorterSpec& spec) {
    std::vector<Type> types = expression::types_of(spec.output);
    types.insert(types.begin(), TypeId::kBytea);
    return types;
  }
  Setup(SorterSpec given, std::shared_ptr<MemoryAccount> account)
      : spec(std::move(given)), layout(row_types(spec)), memory(std::move(account)) {}

  [[nodiscard]] bool less(const Entry& a, const Entry& b) const {
    if (a.high != b.high) return a.high < b.high;
    return a.low != b.low ? a.low < b.low : has_long_keys && layout.text(a.row, 0) < layout.text(b.row, 0);
  }

  SorterSpec spec;
  cache::RowLayout layout;
  std::shared_ptr<MemoryAccount> memory;
  std::atomic<bool> has_long_keys = false;
};

class Run {
 public:
  explicit Run(std::shared_ptr<Setup> setup)
      : setup_(std::move(setup)), arena_(setup_->layout, *setup_->memory), memory_(*setup_->memory) {}

  void append(const Batch& batch, Rows rows) {
    std::vector<cache::Row> stored;
    arena_.append(batch.columns, rows, stored);
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string_view key = batch.columns[0].data<Text>()[rows[i]].view();
      std::array<uint64_t, 2> prefix{};
      std::memcpy(prefix.data(), key.data(), std::min(key.size(), sizeof(prefix)));
      if (key.size() > sizeof(prefix) && !setup_->has_long_keys) setup_->has_long_keys = true;
      entries_.push_back({__builtin_bswap64(prefix[0]), __builtin_bswap64(prefix[1]), stored[i]});
    }
    memory_.resize(entries_.capacity() * sizeof(Entry));
  }

  void sort() {
    std::sort(entries_.begin(), entries_.end(), [&](const Entry& a, const Entry& b) { return setup_->less(a, b); });
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::shared_ptr<Setup> setup_;
  cache::RowArena arena_;
  std::vector<Entry> entries_;
  Reservation memory_;
};

struct Sorting {
  std::shared_ptr<Setup> setup;
  std::mutex mutex;
  std::vector<std::unique_ptr<Run>> runs;
};

class SortStage final : public Stage {
 public:
  explicit SortStage(Sorting& sorting)
      : sorting_(sorting), spec_(sorting.setup->spec), run_(std::make_unique<Run>(sorting.setup)) {}

  Step push(Task& /*task*/, const Batch& input, Batch& /*output*/) override {
    // A run is sorted in one step, which must be short enough to cancel.
    constexpr size_t kRunRows = size_t{1} << 19;
    const Vector keys =
        make_sort_keys(expression::evaluate_all(spec_.keys, input).columns, spec_.directions, input.size);
    Selection rows;
    for (uint32_t row = 0; row < input.size; ++row) {
      if (!cutoff_ || keys.data<Text>()[row].view() < *cutoff_) rows.push_back(row);
    }
    Batch batch = expression::evaluate_all(spec_.output, input);
    batch.columns.insert(batch.columns.begin(), keys);
    run_->append(batch, rows);
    const size_t held = run_->entries().size();
    if (spec_.limit && *spec_.limit > 0 && held > kBatchRows && held / 2 >= *spec_.limit) {
      keep_first(*spec_.limit);
    } else if (held >= kRunRows) {
      end_run();
    }
    return Step::kNeedInput;
  }

  Step finish(Task& /*task*/, Batch& /*output*/) override {
    end_run();
    return Step::kDone;
  }

 private:
  void keep_first(size_t count) {
    const cache::RowLayout& layout = sorting_.setup->layout;
    run_->sort();
    auto kept = std::make_unique<Run>(sorting_.setup);
    for (size_t done = 0; done < count; done += kBatchRows) {
      std::vector<cache::Row> rows;
      for (size_t i = done; i < std::min(count, done + kBatchRows); ++i) rows.push_back(run_->entries()[i].row);
      kept->append(layout.gather_all(rows, nullptr), all_rows(rows.size()));
    }
    run_ = std::move(kept);
    cutoff_ = layout.text(run_->entries().back().row, 0);
  }

  void end_run() {
    if (run_->entries().empty()) return;
    run_->sort();
    const std::scoped_lock lock(sorting_.mutex);
    sorting_.runs.push_back(std::exchange(run_, std::make_unique<Run>(sorting_.setup)));
  }

  Sorting& sorting_;
  const SorterSpec& spec_;
  std::unique_ptr<Run> run_;
  std::optional<std::string> cutoff_;  // no row at or after this key can be among the first
};

class RunMerger final : public SerialSource {
 public:
  explicit RunMerger(std::shared_ptr<Sorting> sorting) : sorting_(std::move(sorting)), setup_(*sorting_->setup) {}

  size_t start(size_t max_workers) override {
    for (const auto& run : sorting_->runs) {
      heap_.emplace_back(run->entries());
      left_ += run->entries().size();
    }
    std::sort(heap_.begin(), heap_.end(), [&](Rest a, Rest b) { return setup_.less(a[0], b[0]); });
    left_ = std::min(left_, setup_.spec.limit.value_or(left_));
    return left_ > kBatchRows ? max_workers : 1;
  }

 private:
  using Rest = std::span<const Entry>;

  Pull next(Task& /*task*/, Batch& output) override {
    if (left_ == 0) return Pull::kDone;
    std::vector<cache::Row> rows(std::min<size_t>(left_, kBatchRows));
    for (cache::Row& row : rows) {
      row = heap_[0][0].row;
      __builtin_prefetch(row);
      advance_first();
    }
    left_ -= rows.size();
    output.size = rows.size();
    for (size_t column = 1; column < setup_.layout.column_count(); ++column) {
      output.columns.push_back(setup_.layout.gather(column, rows, sorting_));
    }
    return Pull::kRows;
  }

  void advance_first() {
    heap_[0] = heap_[0].subspan(1);
    if (heap_[0].empty()) {
      heap_[0] = heap_.back();
      heap_.pop_back();
    }
    for (size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
      if (child + 1 < heap_.size() && setup_.less(heap_[child + 1][0], heap_[child][0])) ++child;
      if (!setup_.less(heap_[child][0], heap_[at][0])) break;
      std::swap(heap_[at], heap_[child]);
    }
  }

  std::shared_ptr<Sorting> sorting_;
  const Setup& setup_;
  std::vector<Rest> heap_;  // the rest of each run, with the least first entry on top
  uint64_t left_ = 0;
};

}  // namespace

Breaker make_sorter(SorterSpec spec, std::shared_ptr<MemoryAccount> memory) {
  const auto sorting = std::make_shared<Sorting>();
  sorting->setup = std::make_shared<Setup>(std::move(spec), std::move(memory));
  return {make_operator<SortStage>(sorting), std::make_unique<RunMerger>(sorting)};
}

}  // namespace tenon::exec
