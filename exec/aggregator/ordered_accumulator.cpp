#include "exec/aggregator/ordered_accumulator.h"

#include <map>
#include <utility>
#include "cache/row_layout.h"
#include "core/interrupts.h"
#include "exec/sorter/sorted_run.h"

namespace tenon::exec {
namespace {

class OrderedAccumulator final : public expression::Accumulator {
 public:
  OrderedAccumulator(expression::AccumulatorFactory inner, std::span<const Type> types, cache::CacheRoom room)
      : inner_(std::move(inner)), layout_(types), room_(std::move(room)), writer_(layout_, room_) {}

  void resize(size_t groups) override { groups_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    const Rows rows = all_rows(groups.size());
    std::vector<uint32_t> sizes(rows.size());
    layout_.measure(args, rows, sizes.data());
    std::vector<size_t> offsets;
    for (const uint32_t row : rows) offsets.push_back(extend(groups[row], sizes[row]));
    std::vector<cache::Row> targets;
    for (const uint32_t row : rows) targets.push_back(groups_[groups[row]].data() + offsets[row]);
    layout_.scatter(args, rows, targets.data());
    spill_large(groups);
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    const auto& theirs = static_cast<const OrderedAccumulator&>(other);
    for (size_t i = 0; i < from.size(); ++i) {
      const size_t size = rows_size(theirs.groups_[from[i]]);
      const size_t offset = extend(to[i], size);
      std::copy_n(theirs.groups_[from[i]].data(), size, groups_[to[i]].data() + offset);
      if (!theirs.runs_.contains(from[i])) continue;
      for (const SortedRun& run : std::vector(theirs.runs_.at(from[i]))) runs_[to[i]].push_back(run);
    }
    spill_large(to);
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    const std::unique_ptr<Accumulator> inner = inner_();
    inner->resize(count);
    Reservation results(*room_.memory);
    const auto feed = [&](cache::RowList rows, Rows groups) {
      const Batch batch = layout_.gather_all(rows, nullptr);
      inner->update(std::span(batch.columns).subspan(1), groups);
      results.resize(inner->byte_size());
    };
    std::vector<cache::Row> rows;
    Selection groups;
    for (uint32_t group = 0; group < count; ++group) {
      if (runs_.contains(first + group)) {
        merge_runs(first + group, [&](cache::RowList merged) { feed(merged, Selection(merged.size(), group)); });
      } else {
        list_in_order(first + group, rows);
        groups.resize(rows.size(), group);
      }
    }
    for (size_t done = 0; done < rows.size(); done += kBatchRows) {
      const size_t size = std::min(kBatchRows, rows.size() - done);
      feed(cache::RowList(rows).subspan(done, size), Rows(groups).subspan(done, size));
    }
    return inner->finish(0, count);
  }

  [[nodiscard]] size_t byte_size() const override { return groups_.capacity() * sizeof(Bytes) + held_bytes_; }

  [[nodiscard]] size_t groups_within_batch(size_t first, size_t count) const {
    size_t bytes = 0;
    for (auto spilled = runs_.lower_bound(first); spilled != runs_.lower_bound(first + count); ++spilled) {
      for (const SortedRun& run : spilled->second) {
        for (const cache::SpilledBlock& page : run.pages) bytes += page.data_size();
      }
      if (bytes > MemoryBudget::batch_bytes()) return spilled->first + 1 - first;
    }
    return count;
  }

 private:
  // A group's rows one after another, and then the bytes that may be read past a row.
  using Bytes = std::vector<uint8_t>;

  static size_t rows_size(const Bytes& bytes) { return bytes.empty() ? 0 : bytes.size() - cache::RowLayout::kOverread; }

  // Returns where the new bytes start.
  size_t extend(uint32_t group, size_t size) {
    Bytes& bytes = groups_[group];
    const size_t offset = rows_size(bytes);
    held_bytes_ -= bytes.capacity();
    bytes.resize(offset + size + cache::RowLayout::kOverread);
    held_bytes_ += bytes.capacity();
    return offset;
  }

  void list_in_order(size_t group, std::vector<cache::Row>& rows) const {
    const auto start = std::ssize(rows);
    auto* bytes = const_cast<uint8_t*>(groups_[group].data());
    for (size_t at = 0; at < rows_size(groups_[group]); at += layout_.size_of(bytes + at)) rows.push_back(bytes + at);
    std::sort(rows.begin() + start, rows.end(), [&](cache::Row a, cache::Row b) {
      count_work();
      return layout_.text(a, 0) < layout_.text(b, 0);
    });
  }

  [[nodiscard]] SortedRun write_run(size_t group, RunWriter& writer) const {
    std::vector<cache::Row> rows;
    list_in_order(group, rows);
    for (cache::Row row : rows) writer.append(row);
    return writer.finish();
  }

  // The Aggregator can part groups from each other, but not one group from itself.
  void spill_large(Rows groups) {
    constexpr size_t kShares = 32;  // for each worker and call, and for arrays that double
    const size_t largest = std::max(room_.for_data() / kShares, Block::kPageSize);
    for (const uint32_t group : groups) {
      if (groups_[group].size() <= largest) continue;
      runs_[group].push_back(write_run(group, writer_));
      room_.spill->add_sizes({.data_bytes = groups_[group].size(), .room_bytes = kShares * groups_[group].size()});
      held_bytes_ -= std::exchange(groups_[group], {}).capacity();
    }
  }

  void merge_runs(size_t group, const std::function<void(cache::RowList)>& take) const {
    RunWriter writer(layout_, room_);
    std::vector<SortedRun> runs = runs_.at(group);
    runs.push_back(write_run(group, writer));
    const size_t most = most_merged_runs(runs, room_.for_data() / 4);
    for (bool is_last = false; !is_last;) {
      is_last = runs.size() <= most;
      const auto end = runs.begin() + static_cast<ptrdiff_t>(std::min(runs.size(), most));
      RunMerger merger(layout_, {std::move_iterator(runs.begin()), std::move_iterator(end)}, *room_.memory);
      runs.erase(runs.begin(), end);
      for (RunMerger::Rows next; !(next = merger.next(kBatchRows)).rows.empty();) {
        if (is_last) take(next.rows);
        for (size_t i = 0; !is_last && i < next.rows.size(); ++i) writer.append(next.rows[i]);
      }
      runs.push_back(writer.finish());
    }
  }

  expression::AccumulatorFactory inner_;
  cache::RowLayout layout_;
  cache::CacheRoom room_;
  RunWriter writer_;
  std::vector<Bytes> groups_;
  std::map<size_t, std::vector<SortedRun>> runs_;  // of the groups that have spilled
  size_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<expression::Accumulator> make_ordered_accumulator(expression::AccumulatorFactory inner,
                                                                  std::span<const Type> argument_types,
                                                                  cache::CacheRoom room) {
  return std::make_unique<OrderedAccumulator>(std::move(inner), argument_types, std::move(room));
}

size_t groups_within_batch(const expression::Accumulator& ordered, size_t first, size_t count) {
  return static_cast<const OrderedAccumulator&>(ordered).groups_within_batch(first, count);
}

}  // namespace tenon::exec
