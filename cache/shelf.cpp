#include "cache/shelf.h"

#include <utility>

namespace tenon::cache {
namespace {

std::atomic<size_t> shelf_area_count = 0;
std::atomic<size_t> bytes_of_all_shelves = 0;

size_t memory_left_for_shelf(const MemoryAccount& own) {
  const size_t part = MemoryBudget::cache_limit() / 4;
  const size_t own_bytes = own.used();
  return part - std::min(part, std::max<size_t>(bytes_of_all_shelves, own_bytes) - own_bytes);
}

}  // namespace

Shelf::Shelf(std::string kind, std::string owner)
    : kind_(std::move(kind)), room_{std::make_shared<MemoryAccount>(std::move(owner), &bytes_of_all_shelves)} {}

void Shelf::use_settings(const Settings& settings, const std::filesystem::path& working_directory) {
  const std::scoped_lock lock(mutex_);
  room_.data_bytes = settings.data_cache_size.value_or(CacheRoom::kUnlimited);
  SpillArea::Options options = SpillArea::Options::from(settings, working_directory);
  const auto placing = [](const SpillArea::Options& o) {
    return std::tie(o.directories, o.max_disk_bytes, o.max_file_rows, o.log.tracing);
  };
  if (room_.spill && placing(room_.spill->options()) == placing(options)) return;
  options.name = fmt::format("{}{}", kind_, ++shelf_area_count);
  options.memory = room_.memory;
  room_.spill = std::make_shared<SpillArea>(std::move(options));
  writer_.emplace(room_.spill);
}

StoredBatch Shelf::store(const Batch& rows) {
  // A few rows will soon be merged with others, and each such copy would be left in the file.
  constexpr size_t kFewBytes = 4 * kKilobyte;
  const size_t bytes = StoredBatch::bytes_for(rows);
  const std::scoped_lock lock(mutex_);
  room_.bytes_if_alone = memory_left_for_shelf(*room_.memory);
  if ((bytes <= kFewBytes && rows.size < kBatchRows / 2) || room_.may_keep(0, room_.memory->used() + bytes))
    return {rows.compacted(), *room_.memory};
  return {rows, *writer_};
}

void ChunkMaker::add(const Batch& rows) {
  constexpr size_t kMostGatheredBytes = 256 * kKilobyte;
  if (rows.size == 0) return;
  const size_t bytes = rows.byte_size();
  if (open_rows_ + rows.size > kBatchRows || open_bytes_ + bytes > kMostGatheredBytes) end_chunk();
  const bool stands_alone = rows.size > kBatchRows / 2 || bytes > kMostGatheredBytes / 2;
  // A text may keep a whole page of its source alive.
  open_.push_back(stands_alone ? rows : rows.compacted());
  open_rows_ += rows.size;
  open_bytes_ += bytes;
  if (stands_alone) end_chunk();
}

void ChunkMaker::end_chunk() {
  if (open_.empty()) return;
  chunks_.push_back(shelf_->store(open_.size() == 1 ? open_[0] : Batch::concatenate(open_)));
  open_.clear();
  open_rows_ = open_bytes_ = 0;
}

std::vector<StoredBatch> ChunkMaker::finish() {
  end_chunk();
  return std::exchange(chunks_, {});
}

}  // namespace tenon::cache
