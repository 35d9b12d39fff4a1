// The Sorter. Workers sort runs of their own rows by normalised keys, and write them to cache files when memory is
// short. The source merges the runs, in several passes if there are more than it can hold a page of each.
#include "exec/sorter/sorter.h"

#include <utility>
#include "core/error.h"
#include "exec/pipeline/serial_source.h"
#include "exec/rank/rank_filter.h"
#include "exec/sorter/sorted_run.h"
#include "expression/evaluate.h"

namespace tenon::exec {
namespace {

struct Sorting {
  static std::vector<Type> row_types(const SorterSpec& spec) {
    std::vector<Type> types = expression::types_of(spec.output);
    types.insert(types.begin(), TypeId::kBytea);
    if (spec.rank) types.emplace_back(TypeId::kInteger);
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
      : sorting_(sorting), spec_(sorting.spec), run_(new_run()), writer_(sorting.layout, sorting.room) {
    if (spec_.rank) rank_.emplace(*spec_.rank, sorting.layout);
  }

  Step push(Task& /*task*/, const Batch& input, Batch& /*output*/) override {
    // A run is sorted in one step, which must be short enough to cancel.
    constexpr size_t kRunRows = size_t{1} << 19;
    add_rows(input);
    const size_t held = run_->entries().size();
    if (spec_.limit && *spec_.limit > 0 && held > kBatchRows && held / 2 >= *spec_.limit) keep_first(*spec_.limit);
    const cache::CacheRoom& room = sorting_.room;
    const bool full = !room.may_keep(0, room.memory->used());
    // Rank looks for rows to forget each time they have multiplied, unless there is no room for a copy of them.
    const bool prunes =
        rank_ && !full && resident_rows_ + held >= next_pruning_ && room.may_keep(0, 2 * room.memory->used());
    if (full || prunes || run_->entries().size() >= kRunRows) end_run();
    if (prunes) prune_runs();
    if (full) spill_runs();
    return Step::kNeedInput;
  }

  Step finish(Task& /*task*/, Batch& /*output*/) override {
    end_run();
    // The merge needs the room for its pages.
    if (sorting_.room.spill->spilled_bytes() > 0) spill_runs();
    // A run's entries are kept in an array that doubles, and Rank may copy its rows.
    peak_.room_bytes = (2 * peak_.index_bytes + peak_.data_bytes) * (rank_ ? 4 : 1);
    sorting_.room.spill->add_sizes(peak_);
    const std::scoped_lock lock(sorting_.mutex);
    for (auto* runs : {&resident_, &spilled_}) std::move(runs->begin(), runs->end(), std::back_inserter(sorting_.runs));
    sorting_.row_count += resident_rows_ + spilled_rows_;
    return Step::kDone;
  }

 private:
  [[nodiscard]] std::shared_ptr<MemoryRun> new_run() const {
    return std::make_shared<MemoryRun>(sorting_.layout, *sorting_.room.memory);
  }

  void add_rows(const Batch& input) {
    const Batch key_columns = expression::evaluate_all(spec_.keys, input);
    const Vector keys = make_sort_keys(key_columns.columns, spec_.directions, input.size);
    Batch batch = expression::evaluate_all(spec_.output, input);
    batch.columns.insert(batch.columns.begin(), keys);
    if (rank_) batch.columns.push_back(rank_->group_lengths(key_columns, spec_.directions));
    Selection rows;
    for (uint32_t row = 0; row < input.size; ++row) {
      const std::string_view key = keys.data<Text>()[row].view();
      if (rank_ ? rank_->may_rank(key, batch.columns.back().data<uint32_t>()[row]) : !cutoff_ || key < *cutoff_) {
        rows.push_back(row);
      }
    }
    run_->append(batch, rows);
  }

  void keep_first(size_t count) {
    run_->sort();
    note_size();
    const std::shared_ptr<MemoryRun> all = std::exchange(run_, new_run());
    for (size_t done = 0; done < count; done += kBatchRows) {
      std::vector<cache::Row> rows;
      for (size_t i = done; i < std::min(count, done + kBatchRows); ++i) rows.push_back(all->entries()[i].row);
      run_->append(sorting_.layout.gather_all(rows, nullptr), all_rows(rows.size()));
    }
    cutoff_ = sorting_.layout.text(run_->entries().back().row, 0);
  }

  void note_size() {
    peak_ = {std::max(peak_.index_bytes, ended_.index_bytes + run_->index_bytes()),
             std::max(peak_.data_bytes, ended_.data_bytes + run_->data_bytes())};
  }

  void end_run() {
    run_->sort();
    keep_run();
  }

  void keep_run() {
    if (run_->entries().empty()) return;
    note_size();
    ended_ = {ended_.index_bytes + run_->index_bytes(), ended_.data_bytes + run_->data_bytes()};
    resident_rows_ += run_->entries().size();
    resident_.push_back({std::exchange(run_, new_run())});
  }

  // Gives the rows of the resident runs in order, but for those that cannot rank.
  void merge_resident(const std::function<void(cache::RowList)>& take) {
    RunMerger merger(sorting_.layout, std::exchange(resident_, {}), *sorting_.room.memory);
    resident_rows_ = 0;
    if (rank_) rank_->start_pass();
    for (RunMerger::Rows next; !(next = merger.next(kBatchRows)).rows.empty();) {
      if (rank_) rank_->keep_ranking(next.rows);
      take(next.rows);
    }
  }

  void prune_runs() {
    const uint64_t before = resident_rows_;
    for (const SortedRun& run : resident_) {
      ended_ = {ended_.index_bytes - run.resident->index_bytes(), ended_.data_bytes - run.resident->data_bytes()};
    }
    merge_resident(
        [&](cache::RowList rows) { run_->append(sorting_.layout.gather_all(rows, nullptr), all_rows(rows.size())); });
    keep_run();
    // Where most rows rank, looking again soon would only copy them again.
    next_pruning_ = std::max<size_t>(resident_rows_ * (resident_rows_ > before / 4 * 3 ? 16 : 2), 2 * kBatchRows);
  }

  void spill_runs() {
    if (resident_.empty()) return;
    merge_resident([&](cache::RowList rows) {
      for (cache::Row row : rows) writer_.append(row);
      spilled_rows_ += rows.size();
    });
    spilled_.push_back(writer_.finish());
  }

  Sorting& sorting_;
  const SorterSpec& spec_;
  std::shared_ptr<MemoryRun> run_;
  std::optional<std::string> cutoff_;  // no row at or after this key can be among the first
  std::optional<RankFilter> rank_;
  size_t next_pruning_ = 2 * kBatchRows;  // at this many rows
  RunWriter writer_;
  std::vector<SortedRun> resident_;
  std::vector<SortedRun> spilled_;
  uint64_t resident_rows_ = 0;
  uint64_t spilled_rows_ = 0;
  cache::SpillArea::Sizes ended_;  // of both kinds of run
  cache::SpillArea::Sizes peak_;
};

class SortedSource final : public SerialSource {
 public:
  explicit SortedSource(std::shared_ptr<Sorting> sorting) : sorting_(std::move(sorting)) {}

  size_t start(size_t max_workers) override {
    const cache::CacheRoom& room = sorting_->room;
    const size_t most = most_merged_runs(sorting_->runs, room.for_data());
    most_merged_ = room.spill->spilled_bytes() > 0 ? most : sorting_->runs.size();
    left_ = std::min(sorting_->row_count, sorting_->spec.limit.value_or(UINT64_MAX));
    return left_ > kBatchRows ? max_workers : 1;
  }

 private:
  Pull next(Task& /*task*/, Batch& output) override {
    if (left_ == 0) return Pull::kDone;
    if (!merger_) start_pass();
    RunMerger::Rows next = merger_->next(writer_ ? kBatchRows : std::min<uint64_t>(left_, kBatchRows));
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
    complete_later([&sorting = *sorting_, merged = std::move(next)](Batch& batch) {
      for (size_t column = 1; column <= sorting.spec.output.size(); ++column)
        batch.columns.push_back(sorting.layout.gather(column, merged.rows, merged.owner));
    });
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
