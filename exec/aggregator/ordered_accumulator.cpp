#include "exec/aggregator/ordered_accumulator.h"

#include "cache/row_arena.h"

namespace tenon::exec {
namespace {

class OrderedAccumulator final : public expression::Accumulator {
 public:
  OrderedAccumulator(expression::AccumulatorFactory inner, std::span<const Type> types, MemoryAccount& memory)
      : inner_(std::move(inner)), stores_{std::make_shared<Store>(types, memory)} {}

  void resize(size_t groups) override { groups_.resize(groups); }

  void update(std::span<const Vector> args, Rows groups) override {
    std::vector<cache::Row> rows;
    stores_[0]->arena.append(args, all_rows(groups.size()), rows);
    for (size_t i = 0; i < rows.size(); ++i) groups_[groups[i]].push_back(rows[i]);
    row_count_ += rows.size();
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    const auto& theirs = static_cast<const OrderedAccumulator&>(other);
    for (const std::shared_ptr<Store>& store : theirs.stores_) {
      if (std::find(stores_.begin(), stores_.end(), store) == stores_.end()) stores_.push_back(store);
    }
    for (size_t i = 0; i < from.size(); ++i) {
      const std::vector<cache::Row>& rows = theirs.groups_[from[i]];
      groups_[to[i]].insert(groups_[to[i]].end(), rows.begin(), rows.end());
      row_count_ += rows.size();
    }
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    const cache::RowLayout& layout = stores_[0]->layout;
    const size_t key = layout.column_count() - 1;
    std::vector<cache::Row> rows;
    Selection groups;
    for (size_t group = 0; group < count; ++group) {
      const auto start = rows.insert(rows.end(), groups_[first + group].begin(), groups_[first + group].end());
      std::sort(start, rows.end(),
                [&](cache::Row a, cache::Row b) { return layout.text(a, key) < layout.text(b, key); });
      groups.resize(rows.size(), group);
    }
    const std::unique_ptr<Accumulator> inner = inner_();
    inner->resize(count);
    for (size_t done = 0; done < rows.size(); done += kBatchRows) {
      const size_t size = std::min(kBatchRows, rows.size() - done);
      const Batch batch = layout.gather_all(cache::RowList(rows).subspan(done, size), stores_[0]);
      inner->update(std::span(batch.columns).first(key), Rows(groups).subspan(done, size));
    }
    return inner->finish(0, count);
  }

  [[nodiscard]] size_t byte_size() const override {
    return groups_.capacity() * sizeof(std::vector<cache::Row>) + 2 * row_count_ * sizeof(cache::Row);
  }

 private:
  struct Store {
    Store(std::span<const Type> types, MemoryAccount& memory) : layout(types), arena(layout, memory) {}
    cache::RowLayout layout;
    cache::RowArena arena;
  };

  expression::AccumulatorFactory inner_;
  std::vector<std::shared_ptr<Store>> stores_;  // its own, and those of the accumulators merged into it
  std::vector<std::vector<cache::Row>> groups_;
  size_t row_count_ = 0;
};

}  // namespace

std::unique_ptr<expression::Accumulator> make_ordered_accumulator(expression::AccumulatorFactory inner,
                                                                  std::span<const Type> argument_types,
                                                                  MemoryAccount& memory) {
  return std::make_unique<OrderedAccumulator>(std::move(inner), argument_types, memory);
}

}  // namespace tenon::exec
