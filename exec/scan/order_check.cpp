#include "exec/scan/order_check.h"

#include "core/error.h"
#include "vector/cast.h"
#include "vector/sort_key.h"

namespace tenon::exec {
namespace {

std::string key_text(const Batch& keys, size_t row) {
  std::string text = "(";
  for (const Vector& column : keys.columns) {
    if (text.size() > 1) text += ", ";
    append_text(text, column, row);
  }
  return text + ")";
}

}  // namespace

void OrderCheck::verify(const Batch& earlier, size_t i, const Batch& later, size_t j) const {
  for (size_t column = 0; column < descending_.size(); ++column) {
    const int order = compare_values(earlier.columns[column], i, later.columns[column], j);
    if (order == 0) continue;
    if ((order > 0) == descending_[column]) return;
    throw Error(SqlState::kDataException, "table \"{}\" is not sorted by {}", table_, order_text_)
        .detail("Key {} comes after key {}.", key_text(later, j), key_text(earlier, i))
        .hint("Sort the source, or remove its sorted_by option. Text is ordered by its bytes.");
  }
}

void OrderCheck::extend(std::optional<Span>& span, const Batch& keys) const {
  const Rows all = all_rows(keys.size);
  Selection rows(all.begin(), all.end());
  for (const Vector& column : keys.columns) {
    if (column.nulls() != nullptr) std::erase_if(rows, [&](uint32_t row) { return column.is_null(row); });
  }
  if (rows.empty()) return;
  if (span) verify(span->last, 0, keys, rows[0]);
  // The first column settles most neighbours, in a loop that knows its type.
  const Vector first = keys_of(keys.columns[0]);
  visit_storage(first.type(), [&]<typename T>() {
    const T* values = first.data<T>();
    const bool descending = descending_[0];
    const bool one_column = descending_.size() == 1;
    for (size_t i = 1; i < rows.size(); ++i) {
      const T& lower = values[rows[descending ? i : i - 1]];
      const T& upper = values[rows[descending ? i - 1 : i]];
      if (one_column ? sql_less(upper, lower) : !sql_less(lower, upper)) verify(keys, rows[i - 1], keys, rows[i]);
    }
  });
  if (!span) span = Span{keys.slice(rows.front(), 1).compacted()};
  span->last = keys.slice(rows.back(), 1).compacted();
}

void OrderCheck::end_morsel(uint64_t morsel, std::optional<Span> span) {
  const std::scoped_lock lock(mutex_);
  waiting_[morsel] = std::move(span);
  for (auto next = waiting_.begin(); next != waiting_.end() && next->first == next_morsel_; ++next_morsel_) {
    if (std::optional<Span>& ended = next->second) {
      if (last_key_) verify(*last_key_, 0, ended->first, 0);
      last_key_ = std::move(ended->last);
    }
    next = waiting_.erase(next);
  }
}

}  // namespace tenon::exec
