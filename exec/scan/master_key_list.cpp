#include "exec/scan/master_key_list.h"

#include <ranges>

#include "core/interrupts.h"
#include "expression/try_cast.h"
#include "vector/sort_key.h"

namespace tenon::exec {
namespace {

int compare_keys(const Batch& first, uint32_t a, const Batch& second, uint32_t b) {
  count_work();
  for (size_t i = 0; i < first.columns.size(); ++i) {
    if (const auto order = compare_values(first.columns[i], a, second.columns[i], b); order != 0)
      return order < 0 ? -1 : 1;
  }
  return 0;
}

// In order, so that the server walks its index once.
Batch distinct_keys(const Batch& keys) {
  const auto compare = [&](uint32_t a, uint32_t b) { return compare_keys(keys, a, keys, b); };
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < keys.size; ++row) {
    if (std::ranges::none_of(keys.columns, [&](const Vector& column) { return column.is_null(row); }))
      rows.push_back(row);
  }
  std::ranges::sort(rows, [&](uint32_t a, uint32_t b) { return compare(a, b) < 0; });
  rows.erase(std::ranges::unique(rows, [&](uint32_t a, uint32_t b) { return compare(a, b) == 0; }).begin(), rows.end());
  return keys.take(rows);
}

// As it does where the master is the whole table that the columns refer to.
bool keeps_most_rows(const connectors::KeyList& list, const connectors::Table& table) {
  Batch sample;
  for (size_t i = 0; i < list.columns.size(); ++i) {
    const Vector values = table.sample(list.columns[i]);
    if (values.size() == 0) return false;
    sample.size = values.size();
    sample.columns.push_back(expression::try_cast(values, list.keys.columns[i].type(), {}));
  }
  const auto positions = std::views::iota(uint32_t{0}, static_cast<uint32_t>(list.keys.size));
  const auto is_listed = [&](uint32_t row) {
    if (std::ranges::any_of(sample.columns, [&](const Vector& column) { return column.is_null(row); })) return false;
    const auto found = std::ranges::partition_point(
        positions, [&](uint32_t key) { return compare_keys(list.keys, key, sample, row) < 0; });
    return found != positions.end() && compare_keys(list.keys, *found, sample, row) == 0;
  };
  return 2 * static_cast<size_t>(std::ranges::count_if(all_rows(sample.size), is_listed)) > sample.size;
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
                        : kLeastRowsPerKey * static_cast<double>(list.keys.size) <= table.estimated_rows() &&
                              !keeps_most_rows(list, table);
  return pays && table.supports(list) ? std::optional(std::move(list)) : std::nullopt;
}

}  // namespace tenon::exec
