#include "exec/window/paged_column.h"

#include <numeric>

namespace tenon::exec::window {

void PagedColumn::append(const Vector& values) {
  for (size_t done = 0; done < values.size();) {
    size_t held = size_ - (page_ends_.empty() ? 0 : page_ends_.back());
    if (held == kBatchRows || last_page_bytes_ > MemoryBudget::batch_bytes()) {
      pages_.append({{Vector::concatenate(type_, last_page_).compacted()}, held});
      page_ends_.push_back(size_);
      last_page_.clear();
      held = last_page_bytes_ = 0;
    }
    const size_t count = std::min(values.size() - done, kBatchRows - held);
    last_page_bytes_ += last_page_.emplace_back(values.slice(done, count)).byte_size();
    done += count;
    size_ += count;
  }
}

void PagedColumn::close() { last_page_ = {Vector::concatenate(type_, last_page_)}; }

const PagedColumn::Page& PagedColumn::fetch(size_t row) const {
  auto* found = std::find_if(recent_.begin(), recent_.end() - 1, [&](const Page& page) { return page.holds(row); });
  if (!found->holds(row)) {
    const size_t number = std::ranges::upper_bound(page_ends_, row) - page_ends_.begin();
    *found = {number > 0 ? page_ends_[number - 1] : 0,
              number < pages_.end() ? pages_.get(number).columns[0] : last_page_[0]};
  }
  std::rotate(recent_.begin(), found, found + 1);
  return recent_[0];
}

Vector PagedColumn::rest_of_page(size_t first) const {
  const Page& page = page_of(first);
  return page.values.slice(first - page.first, page.first + page.values.size() - first);
}

Vector PagedColumn::slice(size_t first, size_t count) const {
  std::vector<Vector> parts;
  for (size_t done = 0; done < count; done += parts.back().size()) {
    const Vector rest = rest_of_page(first + done);
    parts.push_back(rest.slice(0, std::min(rest.size(), count - done)));
  }
  return Vector::concatenate(type_, parts);
}

void PagedColumn::copy(Rows rows, Rows places, Vector& result) const {
  Selection order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::is_sorted(rows.begin(), rows.end())) {
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return rows[a] < rows[b]; });
  }
  for (size_t next = 0; next < order.size();) {
    const Page& page = page_of(rows[order[next]]);
    Selection from;
    Selection to;
    for (; next < order.size() && page.holds(rows[order[next]]); ++next) {
      from.push_back(rows[order[next]] - page.first);
      to.push_back(places[order[next]]);
    }
    // Rows from all over a partition must not keep all their pages in memory.
    const Vector values = page.values.take(from);
    result.scatter(from.size() < page.values.size() / 8 ? values.compacted() : values, to);
  }
}

}  // namespace tenon::exec::window
