#include "cache/spilled_block.h"

#include <lz4.h>

#include "core/interrupts.h"

namespace tenon::cache {
namespace {

constexpr size_t kLongestFile = 1024 * kMegabyte;

uint64_t add_checksum(uint64_t sum, std::span<const char> part) { return 3 * sum + checksum(part); }

}  // namespace

class FilePair {
 public:
  FilePair(std::shared_ptr<SpillArea> area, SpillArea::Place place)
      : area_(std::move(area)),
        place_(std::move(place)),
        files_{area_->create_file(place_, ".idx"), area_->create_file(place_, ".dat")} {}
  ~FilePair() { area_->give_back_disk(bytes_); }
  FilePair(const FilePair&) = delete;
  FilePair& operator=(const FilePair&) = delete;

  [[nodiscard]] const SpillArea::Place& place() const { return place_; }
  [[nodiscard]] File& file(size_t part) const { return *files_[part]; }
  [[nodiscard]] bool has_room(size_t rows) const {
    return bytes_ < kLongestFile && rows_ + rows <= area_->options().max_file_rows;
  }
  void count_block(size_t rows, size_t bytes) {
    rows_ += rows;
    bytes_ += bytes;
  }

 private:
  std::shared_ptr<SpillArea> area_;
  SpillArea::Place place_;
  std::array<std::unique_ptr<File>, 2> files_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

void SpilledBlock::read(char* index, char* data) const {
  count_work(index_size() + data_size());
  const std::array targets{index, data};
  std::array<std::unique_ptr<char[]>, 2> packed;
  uint64_t sum = 0;
  for (size_t i = 0; i < 2; ++i) {
    const Part& part = parts_[i];
    if (part.stored_size < part.size) packed[i] = std::make_unique_for_overwrite<char[]>(part.stored_size);
    const std::span<char> stored(packed[i] ? packed[i].get() : targets[i], part.stored_size);
    files_->file(i).read_at(part.offset, stored);
    sum = add_checksum(sum, stored);
  }
  if (sum != checksum_) throw files_->file(1).damaged();
  for (size_t i = 0; i < 2; ++i) {
    const auto size = static_cast<int>(parts_[i].size);
    const auto stored_size = static_cast<int>(parts_[i].stored_size);
    TENON_CHECK(!packed[i] || LZ4_decompress_safe(packed[i].get(), targets[i], stored_size, size) == size);
  }
}

void SpilledBlock::overwrite(std::span<const char> data) {
  TENON_CHECK(index_size() == 0 && data.size() == data_size() && data.size() == parts_[1].stored_size);
  files_->file(1).write_at(parts_[1].offset, data);
  checksum_ = add_checksum(add_checksum(0, {}), data);
}

// Writing to the system's page cache is faster than compressing. So it pays only where it saves two thirds, unless the
// disk has turned out slow or its space is capped.
std::span<const char> BlockWriter::pack(size_t part, std::span<const char> raw, std::unique_ptr<char[]>& buffer) {
  constexpr size_t kBlocksBetweenTries = 64;
  constexpr std::chrono::nanoseconds kSlowByte{10};
  if (raw.size() < kShortestCompressed || raw.size() > LZ4_MAX_INPUT_SIZE) return raw;
  if (blocks_until_next_try_[part] > 0) {
    --blocks_until_next_try_[part];
    return raw;
  }
  const bool is_slow = written_bytes_ > 16 * kMegabyte && write_time_ > written_bytes_ * kSlowByte;
  const size_t most = is_slow || area_->options().max_disk_bytes ? raw.size() / 8 * 7 : raw.size() / 3;
  buffer = std::make_unique_for_overwrite<char[]>(most);
  const int size = LZ4_compress_default(raw.data(), buffer.get(), static_cast<int>(raw.size()), static_cast<int>(most));
  if (size > 0) return {buffer.get(), static_cast<size_t>(size)};
  blocks_until_next_try_[part] = kBlocksBetweenTries;
  return raw;
}

SpilledBlock BlockWriter::write(std::span<const char> index, std::span<const char> data, size_t rows) {
  if (index.size() + data.size() > UINT32_MAX - 2 * kLongestFile) {
    throw Error(SqlState::kProgramLimitExceeded, "a batch of rows is longer than 2 GB");
  }
  count_work(index.size() + data.size());
  Parts parts{index, data};
  std::array<std::unique_ptr<char[]>, 2> buffers;
  SpilledBlock block;
  for (size_t i = 0; i < 2; ++i) {
    block.parts_[i].size = parts[i].size();
    parts[i] = pack(i, parts[i], buffers[i]);
    block.parts_[i].stored_size = parts[i].size();
    block.checksum_ = add_checksum(block.checksum_, parts[i]);
  }
  append(parts, rows, block);
  return block;
}

void BlockWriter::append(const Parts& parts, size_t rows, SpilledBlock& block) {
  const size_t bytes = parts[0].size() + parts[1].size();
  area_->take_disk(bytes);
  std::shared_ptr<FilePair> files = files_.lock();
  if (files && !files->has_room(rows)) files.reset();
  for (;; files.reset()) {
    std::optional<SpillArea::Place> place;
    try {
      place = files ? files->place() : area_->next_place();
      if (!files) files = std::make_shared<FilePair>(area_, *place);
      const auto start = std::chrono::steady_clock::now();
      for (size_t i = 0; i < 2; ++i) block.parts_[i].offset = files->file(i).append(parts[i]);
      write_time_ += std::chrono::steady_clock::now() - start;
      break;
    } catch (const Error& error) {
      if (error.state() == SqlState::kDiskFull && place && area_->give_up_directory(*place)) continue;
      area_->give_back_disk(bytes);
      throw;
    }
  }
  written_bytes_ += bytes;
  files->count_block(rows, bytes);
  files_ = files;
  block.files_ = std::move(files);
}

}  // namespace tenon::cache
