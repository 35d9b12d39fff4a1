// One open file of a cache.
//
// Its maker holds a lock on it for as long as it needs it. The system drops the lock when a process dies, which is how
// a leftover is told from a live file, even across containers.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/error.h"

namespace tenon::cache {

// Every cache file starts with this, then the version of its format and a line break.
inline constexpr std::string_view kFileMagic = "TENON CACHE ";

class File {
 public:
  // Blocks start on a page of the file system.
  static constexpr size_t kHeaderRoom = 4096;

  // A new file with a header, for this user alone. It is removed when this goes, unless it was published.
  static std::unique_ptr<File> create(std::string path);
  // For reading. Null if there is none; throws `damaged` for a header of another kind or version.
  static std::unique_ptr<File> open(std::string path);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  // Returns the offset.
  uint64_t append(std::span<const char> bytes);
  // Over bytes that were appended.
  void write_at(uint64_t offset, std::span<const char> bytes) const;
  // Thread-safe, also during an append.
  void read_at(uint64_t offset, std::span<char> bytes) const;
  // Gives the file a lasting name, in one step, once its bytes are on the disk.
  void publish(std::string path);
  // From here on the file stays only if its name says so.
  void unlock() const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] Error damaged() const;

 private:
  explicit File(std::string path) : path_(std::move(path)) {}

  std::string path_;
  int descriptor_ = -1;
  bool temporary_ = false;
  uint64_t size_ = kHeaderRoom;
};

[[nodiscard]] uint64_t checksum(std::span<const char> bytes);

}  // namespace tenon::cache
