#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>

namespace tenon {

// Differs once a file has been written or replaced.
struct FileStamp {
  static constexpr std::chrono::milliseconds kLongestTick{20};

  uint64_t inode = 0;  // or the hash of a remote file's ETag, which is 0 if that is not known
  uint64_t size = 0;
  std::chrono::nanoseconds changed{0};  // since 1970

  // All zeros for a file that cannot be reached.
  static FileStamp of(const std::filesystem::path& path);
  static FileStamp of(int descriptor);
  // The file system's clock ticks coarsely, so a second write this soon could leave the stamp as it is.
  [[nodiscard]] bool is_too_fresh() const;

  bool operator==(const FileStamp&) const = default;
};

}  // namespace tenon
