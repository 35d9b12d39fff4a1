// Cache files: where a cache puts what does not fit in memory.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tenon::cache {

// One operator's cache files: where they go, what they are called, and how much has gone into them. Thread-safe.
class SpillArea {
 public:
  struct Options {
    std::vector<std::filesystem::path> directories;  // used in turn; none for a private one under $TMPDIR
    std::string name;                                // of query and operator, as "q3-joiner2"
    std::optional<size_t> max_disk_bytes;            // for the whole process
  };

  explicit SpillArea(Options options) : options_(std::move(options)) {}

  // Throws, with its name, for a directory that is missing or cannot be written.
  void check_directories() const;
  [[nodiscard]] size_t spilled_bytes() const { return spilled_bytes_; }
  [[nodiscard]] size_t file_count() const { return file_count_; }

 private:
  friend class CacheFiles;

  Options options_;
  std::atomic<size_t> spilled_bytes_ = 0;
  std::atomic<size_t> file_count_ = 0;
};

// Where one block lies. The checksum stays in memory, so damage to a file cannot also mend it.
struct Extent {
  uint64_t index_offset = 0;
  uint64_t data_offset = 0;
  uint64_t index_size = 0;
  uint64_t data_size = 0;
  uint64_t checksum = 0;
};

// An index file (.idx) and a data file (.dat), removed when this goes. Thread-safe.
class CacheFiles {
 public:
  explicit CacheFiles(std::shared_ptr<SpillArea> area);
  ~CacheFiles();
  CacheFiles(const CacheFiles&) = delete;
  CacheFiles& operator=(const CacheFiles&) = delete;

  [[nodiscard]] Extent write(std::span<const char> index, std::span<const char> data);
  void read(const Extent& extent, char* index, char* data) const;

 private:
  class File;
  class PrivateDirectory;

  std::shared_ptr<SpillArea> area_;
  std::shared_ptr<PrivateDirectory> private_directory_;
  std::unique_ptr<File> index_;
  std::unique_ptr<File> data_;
  std::atomic<size_t> bytes_ = 0;
};

}  // namespace tenon::cache
