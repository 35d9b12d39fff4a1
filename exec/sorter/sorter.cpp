// The Sorter. Workers sort runs of their own rows by normalised keys, and write them to cache files when memory is
// short. The source merges the runs, in several passes if there are more than it can hold a page of each.
#include "exec/sorter/sorter.h"

#include "core/error.h"
#include "exec/pipeline/serial_source.h"
#include "exec/sorter/sorted_run.h"
#include "expression/evaluate.h"

namespace tenon::exec {
namespace {

struct Sorting {
  static std::vector<Type> row_types(const SorterSpec& spec) {
    std::vector<Type> types = expression::types_of(spec.output);
    types.insert(types.begin(), TypeId::kBytea);
    return types;
  }
  Sorting(SorterSpec given, cache::CacheRoom given_room)
      : spec(std::move(given)), layout(row_types(spec)), room(std::move(given_room)) {}

  SorterSpec spec;
  cache::RowLayout layout;
  cache::CacheRoom room;
  std::mutex mutex;
  std::vector<SortedRun> runs;
  uint64_t row_count = 0;
};

class SortStage final : public Stage {
 public:
  explicit SortStage(Sorting& sorting)
      : sorting_(sorting), spec_(sorting.spec), run_(new_run()), writer_(sorting.layout, sorting.room) {}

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
    if (spec_.limit && *spec_.limit > 0 && held > kBatchRows && held / 2 >= *spec_.limit) keep_first(*spec_.limit);
    const bool full = !sorting_.room.may_keep(0, sorting_.room.memory->used());
    if (full || run_->entries().size() >= kRunRows) end_run();
    if (full) spill_runs();
    return Step::kNeedInput;
  }

  Step finish(Task& /*task*/, Batch& /*output*/) override {
    end_run();
    // The merge needs the room for its pages.
    if (sorting_.room.spill->spilled_bytes() > 0) spill_runs();
    const std::scoped_lock lock(sorting_.mutex);
    for (auto* runs : {&resident_, &spilled_}) std::move(runs->begin(), runs->end(), std::back_inserter(sorting_.runs));
    sorting_.row_count += row_count_;
    return Step::kDone;
  }

 private:
  [[nodiscard]] std::shared_ptr<MemoryRun> new_run() const {
    return std::make_shared<MemoryRun>(sorting_.layout, *sorting_.room.memory);
  }

  void keep_first(size_t count) {
    run_->sort();
    const std::shared_ptr<MemoryRun> all = std::exchange(run_, new_run());
    for (size_t done = 0; done < count; done += kBatchRows) {
      std::vector<cache::Row> rows;
      for (size_t i = done; i < std::min(count, done + kBatchRows); ++i) rows.push_back(all->entries()[i].row);
      run_->append(sorting_.layout.gather_all(rows, nullptr), all_rows(rows.size()));
    }
    cutoff_ = sorting_.layout.text(run_->entries().back().row, 0);
  }

  void end_run() {
    if (run_->entries().empty()) return;
    run_->sort();
    row_count_ += run_->entries().size();
    resident_.push_back({std::exchange(run_, new_run())});
  }

  void spill_runs() {
    if (resident_.empty()) return;
    RunMerger merger(sorting_.layout, std::exchange(resident_, {}), *sorting_.room.memory);
    for (RunMerger::Rows next; !(next = merger.next(kBatchRows)).rows.empty();) {
      for (cache::Row row : next.rows) writer_.append(row);
    }
    spilled_.push_back(writer_.finish());
  }

  Sorting& sorting_;
  const SorterSpec& spec_;
  std::shared_ptr<MemoryRun> run_;
  std::optional<std::string> cutoff_;  // no row at or after this key can be among the first
  RunWriter writer_;
  std::vector<SortedRun> resident_;
  std::vector<SortedRun> spilled_;
  uint64_t row_count_ = 0;
};

class SortedSource final : public SerialSource {
 public:
  explicit SortedSource(std::shared_ptr<Sorting> sorting) : sorting_(std::move(sorting)) {}

  size_t start(size_t max_workers) override {
    constexpr size_t kFewestMergedRuns = 8;
    constexpr size_t kPagesForEachRun = 4;  // its page and entries, and a page that an output batch still holds
    const cache::CacheRoom& room = sorting_->room;
    const size_t most = std::max(std::min(room.total_bytes, room.data_bytes) / (kPagesForEachRun * Block::kPageSize),
                                 kFewestMergedRuns);
    most_merged_ = room.spill->spilled_bytes() > 0 ? most : sorting_->runs.size();
    left_ = std::min(sorting_->row_count, sorting_->spec.limit.value_or(UINT64_MAX));
    return left_ > kBatchRows ? max_workers : 1;
  }

 private:
  Pull next(Task& /*task*/, Batch& output) override {
    if (left_ == 0) return Pull::kDone;
    if (!merger_) start_pass();
    const RunMerger::Rows next = merger_->next(writer_ ? kBatchRows : std::min<uint64_t>(left_, kBatchRows));
    if (writer_) {
      for (cache::Row row : next.rows) writer_->append(row);
      if (!next.rows.empty()) return Pull::kRows;
      sorting_->runs.push_back(writer_->finish());
      writer_.reset();
      merger_.reset();
      return Pull::kRows;
    }
    TENON_CHECK(!next.rows.empty());
    left_ -= output.size = next.rows.size();
    for (size_t column = 1; column < sorting_->layout.column_count(); ++column) {
      output.columns.push_back(sorting_->layout.gather(column, next.rows, next.owner));
    }
    return Pull::kRows;
  }

  // Merges the oldest runs, and no more of them than it takes to leave one last pass.
  void start_pass() {
    std::vector<SortedRun>& runs = sorting_->runs;
    const bool last = runs.size() <= most_merged_;
    const auto end = runs.begin() + static_cast<ptrdiff_t>(
                                        last ? runs.size() : std::min(most_merged_, runs.size() - most_merged_ + 1));
    merger_.emplace(sorting_->layout, std::vector(std::move_iterator(runs.begin()), std::move_iterator(end)),
                    *sorting_->room.memory);
    runs.erase(runs.begin(), end);
    if (!last) writer_.emplace(sorting_->layout, sorting_->room);
  }

  std::shared_ptr<Sorting> sorting_;
  size_t most_merged_ = 0;
  std::optional<RunMerger> merger_;
  std::optional<RunWriter> writer_;  // in every pass but the last
  uint64_t left_ = 0;
};

}  // namespace

Breaker make_sorter(SorterSpec spec, cache::CacheRoom room) {
  const auto sorting = std::make_shared<Sorting>(std::move(spec), std::move(room));
  return {make_operator<SortStage>(sorting), std::make_unique<SortedSource>(sorting)};
}

}  // namespace tenon::exec
