#include "exec/aggregator/ordered_accumulator.h"

#include "cache/row_layout.h"

namespace tenon::exec {
namespace {

class OrderedAccumulator final : public expression::Accumulator {
 public:
  OrderedAccumulator(expression::AccumulatorFactory inner, std::span<const Type> types)
      : inner_(std::move(inner)), layout_(types) {}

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
  }

  void merge(const Accumulator& other, Rows from, Rows to) override {
    for (size_t i = 0; i < from.size(); ++i) {
      const Bytes& theirs = static_cast<const OrderedAccumulator&>(other).groups_[from[i]];
      const size_t size = rows_size(theirs);
      const size_t offset = extend(to[i], size);
      std::copy_n(theirs.data(), size, groups_[to[i]].data() + offset);
    }
  }

  [[nodiscard]] Vector finish(size_t first, size_t count) const override {
    const cache::RowLayout& layout = layout_;
    const size_t key = layout.column_count() - 1;
    std::vector<cache::Row> rows;
    Selection groups;
    for (size_t group = 0; group < count; ++group) {
      const auto start = std::ssize(rows);
      auto* bytes = const_cast<uint8_t*>(groups_[first + group].data());
      for (size_t at = 0; at < rows_size(groups_[first + group]); at += layout.size_of(bytes + at))
        rows.push_back(bytes + at);
      std::sort(rows.begin() + start, rows.end(),
                [&](cache::Row a, cache::Row b) { return layout.text(a, key) < layout.text(b, key); });
      groups.resize(rows.size(), group);
    }
    const std::unique_ptr<Accumulator> inner = inner_();
    inner->resize(count);
    for (size_t done = 0; done < rows.size(); done += kBatchRows) {
      const size_t size = std::min(kBatchRows, rows.size() - done);
      const Batch batch = layout.gather_all(cache::RowList(rows).subspan(done, size), nullptr);
      inner->update(std::span(batch.columns).first(key), Rows(groups).subspan(done, size));
    }
    return inner->finish(0, count);
  }

  [[nodiscard]] size_t byte_size() const override { return groups_.capacity() * sizeof(Bytes) + held_bytes_; }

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

  expression::AccumulatorFactory inner_;
  cache::RowLayout layout_;
  std::vector<Bytes> groups_;
  size_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<expression::Accumulator> make_ordered_accumulator(expression::AccumulatorFactory inner,
                                                                  std::span<const Type> argument_types) {
  return std::make_unique<OrderedAccumulator>(std::move(inner), argument_types);
}

}  // namespace tenon::exec
