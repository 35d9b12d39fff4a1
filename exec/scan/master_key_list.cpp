#include "exec/scan/master_key_list.h"

#include "core/interrupts.h"
#include "vector/sort_key.h"

namespace tenon::exec {
namespace {

// In order, so that the server walks its index once.
Batch distinct_keys(const Batch& keys) {
  const auto compare = [&](uint32_t a, uint32_t b) {
    count_work();
    for (const Vector& column : keys.columns) {
      if (const auto order = compare_values(column, a, column, b); order != 0) return order < 0 ? -1 : 1;
    }
    return 0;
  };
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < keys.size; ++row) {
    if (std::ranges::none_of(keys.columns, [&](const Vector& column) { return column.is_null(row); }))
      rows.push_back(row);
  }
  std::ranges::sort(rows, [&](uint32_t a, uint32_t b) { return compare(a, b) < 0; });
  rows.erase(std::ranges::unique(rows, [&](uint32_t a, uint32_t b) { return compare(a, b) == 0; }).begin(), rows.end());
  return keys.take(rows);
}

}  // namespace

// The keys are held several times over on their way into a statement.
void MasterKeyList::add(const Batch& batch) {
  const size_t most_bytes = std::min(MemoryBudget::limit() / 128, 16 * kMegabyte);
  const std::scoped_lock lock(mutex_);
  if (bytes_ > most_bytes) return;
  bytes_ += parts_.emplace_back(batch.select(positions_).compacted()).byte_size();
  if (bytes_ > most_bytes) parts_.clear();
}

std::optional<connectors::KeyList> MasterKeyList::list(const connectors::Table& table, std::vector<size_t> columns,
                                                       std::span<const size_t> keys) const {
  constexpr double kLeastRowsPerKey = 8;
  if (parts_.empty()) return std::nullopt;
  connectors::KeyList list{std::move(columns), distinct_keys(Batch::concatenate(parts_).select(keys))};
  const bool pays = list.keys.size <= connectors::kMostListedValues
                        ? list.columns.size() > 1 && list.keys.size > 1
                        : kLeastRowsPerKey * static_cast<double>(list.keys.size) <= table.estimated_rows();
  return pays && table.supports(list) ? std::optional(std::move(list)) : std::nullopt;
}

}  // namespace tenon::exec
