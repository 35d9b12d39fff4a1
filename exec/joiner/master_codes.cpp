#include "exec/joiner/master_codes.h"

#include <unordered_map>

#include "core/interrupts.h"
#include "core/memory.h"

namespace tenon::exec {
namespace {

constexpr size_t kNumberOffset = 4;

}  // namespace

void MasterCodes::number_rows() {
  rows_.reserve(row_count_);
  for (const std::vector<cache::RowPage>& partition : pages_) {
    for (const cache::RowPage& page : partition) {
      for (size_t i = 0; i < page.row_count(); ++i) {
        const auto number = static_cast<uint32_t>(rows_.size());
        std::memcpy(rows_.emplace_back(page.row(i)) + kNumberOffset, &number, sizeof(number));
      }
    }
  }
}

void MasterCodes::encode(size_t position, Column& column) const {
  constexpr size_t kMostEntries = 4096;
  std::unordered_map<Item, uint16_t> known;
  std::vector<cache::Row> firsts;
  std::vector<uint16_t> codes;
  codes.reserve(rows_.size());
  size_t bytes = 0;
  for (const cache::Row row : rows_) {
    const Item text = layout_.is_null(row, position) ? Item() : layout_.text(row, position);
    count_work(text.value_or("").size());
    const auto [entry, is_new] = known.try_emplace(text, firsts.size());
    if (is_new) {
      firsts.push_back(row);
      bytes += text.value_or("").size();
      if (firsts.size() > kMostEntries || bytes > MemoryBudget::batch_bytes() / 16) return;
    }
    codes.push_back(entry->second);
  }
  if (known.contains({})) column.null_code = known[{}];
  const Vector texts = layout_.gather(position, firsts, nullptr);
  Vector entries(texts.type(), texts.size());
  for (size_t i = 0; i < texts.size(); ++i) entries.set_item(i, texts.stored(i));
  column.codes = std::move(codes);
  column.entries = Vector::as_children({std::move(entries)});
}

std::optional<Vector> MasterCodes::gather(size_t position, cache::RowList rows) {
  constexpr size_t kUsesOfRow = 8;
  Column& column = columns_[position];
  if (!column.is_tried.load(std::memory_order_acquire)) {
    if ((column.gathered += rows.size()) < kUsesOfRow * (row_count_ + kBatchRows)) return std::nullopt;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || column.is_tried) return std::nullopt;
    if (rows_.empty()) number_rows();
    encode(position, column);
    column.is_tried.store(true, std::memory_order_release);
  }
  if (!column.entries) return std::nullopt;
  const std::shared_ptr<uint32_t[]> indexes = std::make_shared_for_overwrite<uint32_t[]>(rows.size());
  std::ranges::transform(rows, indexes.get(), [codes = column.codes.data()](cache::Row row) {
    uint32_t number = 0;
    std::memcpy(&number, row + kNumberOffset, sizeof(number));
    return codes[number];
  });
  Vector result(column.entries->front().type(), rows.size(), Encoding::kDictionary, column.entries, indexes);
  if (column.null_code) {
    std::transform(indexes.get(), indexes.get() + rows.size(), result.mutable_nulls(),
                   [null = *column.null_code](uint32_t code) { return code == null; });
  }
  return result;
}

}  // namespace tenon::exec
