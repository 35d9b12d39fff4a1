#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "io/byte_stream.h"

namespace tenon {

// Reads a stream at any offset, from any thread. It keeps the latest bytes, and starts again for earlier ones.
class StreamWindow {
 public:
  StreamWindow(std::function<std::unique_ptr<ByteStream>()> open, size_t kept_bytes)
      : open_(std::move(open)), kept_bytes_(kept_bytes) {}

  // Fewer bytes only at the end.
  size_t read(uint64_t offset, std::span<char> into);
  // Once a read has met the end.
  [[nodiscard]] std::optional<uint64_t> size();
  [[nodiscard]] uint64_t bytes_so_far();

 private:
  void read_until(uint64_t offset, uint64_t end);

  std::function<std::unique_ptr<ByteStream>()> open_;
  size_t kept_bytes_;  // before the offset of the latest read
  std::mutex mutex_;
  std::unique_ptr<ByteStream> stream_;
  std::deque<std::string> pieces_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  std::optional<uint64_t> size_;
};

}  // namespace tenon
