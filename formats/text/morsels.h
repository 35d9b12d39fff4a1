// Reads a file in parallel. Morsel n is the records that start within the n-th range of its bytes.
//
// Only the morsel before it knows where a morsel's first record starts, because a line break may lie within quotes.
// So a reader indexes its range from the likely start, then compares that with the true one, and indexes again if
// they differ. Handing the true start on is all that happens in turn.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "formats/text/record_file.h"

namespace tenon::connectors::text {

// A morsel and its index should stay in a core's L2 cache.
inline constexpr size_t kUsualMorselBytes = 256 * kKilobyte;

// How far apart so many readers of a stream can be.
[[nodiscard]] inline size_t look_back_for(size_t readers, size_t morsel_bytes) {
  return (readers + 1) * morsel_bytes + 2 * kFirstOverlap;
}

class Morsels {
 public:
  Morsels(const File& file, const Layout& layout, size_t bytes)
      : file_(file), layout_(layout), bytes_(bytes), start_(layout.data_start) {}

  [[nodiscard]] uint64_t begin_of(uint64_t morsel) const { return layout_.data_start + morsel * bytes_; }
  [[nodiscard]] bool has(uint64_t morsel) const;
  [[nodiscard]] uint64_t estimated_count() const;
  // Indexes the next one in `chunk`. Thread-safe.
  [[nodiscard]] std::optional<uint64_t> load_next(Chunk& chunk);
  // Once the last has been loaded.
  [[nodiscard]] std::optional<uint64_t> count() const {
    return count_ > 0 ? std::optional(count_.load()) : std::nullopt;
  }

 private:
  void index(Chunk& chunk, uint64_t morsel);

  const File& file_;
  const Layout& layout_;
  size_t bytes_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> count_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t turn_ = 0;  // the morsel whose true start is known
  uint64_t start_;
  std::optional<Error> failure_;
};

// A pass over a whole file, on the statement's threads. `visit` is called on several at once, and ends it with false.
// `finish` is given the file if the pass has reached its end.
struct Pass {
  std::span<const uint32_t> fields;
  std::function<bool(Chunk&, uint64_t morsel)> visit;
  std::function<void(const File&)> finish;
};
void pass_over(const RecordFile& source, const Pass& pass);

}  // namespace tenon::connectors::text
