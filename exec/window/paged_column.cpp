#include "exec/window/paged_column.h"

#include <numeric>

namespace tenon::exec::window {

void PagedColumn::append(const Vector& values) {
  for (size_t done = 0; done < values.size();) {
    if (size_ > 0 && size_ % kBatchRows == 0) {
      pages_.append({{Vector::concatenate(type_, last_page_).compacted()}, kBatchRows});
      last_page_.clear();
    }
    const size_t count = std::min(values.size() - done, kBatchRows - size_ % kBatchRows);
    last_page_.push_back(values.slice(done, count));
    done += count;
    size_ += count;
  }
}

void PagedColumn::close() { last_page_ = {Vector::concatenate(type_, last_page_)}; }

const Vector& PagedColumn::fetch(size_t number) const {
  auto* found =
      std::find_if(recent_.begin(), recent_.end() - 1, [&](const Page& page) { return page.number == number; });
  if (found->number != number) *found = {number, number < pages_.end() ? pages_.get(number).columns[0] : last_page_[0]};
  std::rotate(recent_.begin(), found, found + 1);
  return recent_[0].values;
}

Vector PagedColumn::slice(size_t first, size_t count) const {
  const size_t here = std::min(count, kBatchRows - first % kBatchRows);
  std::vector parts{page_of(first).slice(first % kBatchRows, here)};
  if (here < count) parts.push_back(page_of(first + here).slice(0, count - here));
  return Vector::concatenate(type_, parts);
}

void PagedColumn::copy(Rows rows, Rows places, Vector& result) const {
  Selection order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::is_sorted(rows.begin(), rows.end())) {
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return rows[a] < rows[b]; });
  }
  for (size_t next = 0; next < order.size();) {
    const uint32_t first = rows[order[next]];
    Selection from;
    Selection to;
    for (; next < order.size() && rows[order[next]] / kBatchRows == first / kBatchRows; ++next) {
      from.push_back(rows[order[next]] % kBatchRows);
      to.push_back(places[order[next]]);
    }
    // Rows from all over a partition must not keep all their pages in memory.
    const Vector values = page_of(first).take(from);
    result.scatter(from.size() < kBatchRows / 8 ? values.compacted() : values, to);
  }
}

}  // namespace tenon::exec::window
