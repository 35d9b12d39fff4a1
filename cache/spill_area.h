// One operator's caches as the outside sees them: where their files go, what those are called, and their sizes.
#pragma once

#include <atomic>
#include <mutex>

#include "cache/directories.h"
#include "cache/file.h"
#include "core/memory.h"

namespace tenon::cache {

// The folders of a `;` list.
[[nodiscard]] std::vector<std::filesystem::path> resolve_directories(std::string_view list,
                                                                     const std::filesystem::path& working_directory);

// Thread-safe.
class SpillArea {
 public:
  struct Options {
    std::vector<std::filesystem::path> directories;  // used in turn; none for a private one under $TMPDIR
    uint64_t query = 0;                              // 0 for a cache that outlives its statement
    std::string name;                                // of the operator, as "Joiner2"
    std::optional<size_t> max_disk_bytes;            // for the whole process
    size_t max_file_rows = SIZE_MAX;
    Log log;
    std::shared_ptr<const MemoryAccount> memory;

    static Options from(const Settings& settings, const std::filesystem::path& working_directory);
  };

  // Each cache's whole size, in memory and on disk together.
  struct Sizes {
    size_t index_bytes = 0;
    size_t data_bytes = 0;
    size_t room_bytes = 0;  // with which nothing spills; more than those two where an operator needs room to grow
  };

  // The name that files which belong together share, but for their extension.
  struct Place {
    std::string stem;
    size_t directory = 0;
    std::shared_ptr<PrivateDirectory> private_directory;  // must outlive the files
  };

  explicit SpillArea(Options options);
  ~SpillArea();
  SpillArea(const SpillArea&) = delete;
  SpillArea& operator=(const SpillArea&) = delete;
  static void for_each_live(const std::function<void(const SpillArea&)>& visit);

  // Throws, with its name, for a directory that is missing or cannot be written.
  void check_directories() const;
  // In the next directory of the list that is not full.
  [[nodiscard]] Place next_place();
  // False if no other directory is left.
  bool give_up_directory(const Place& place);
  [[nodiscard]] std::unique_ptr<File> create_file(const Place& place, std::string_view extension);

  // Counts bytes that are about to be written. Throws past max_cache_disk.
  void take_disk(size_t bytes);
  void give_back_disk(size_t bytes);

  // For parts of a cache that add up, and for one that is held after another.
  void add_sizes(const Sizes& more);
  void raise_sizes(const Sizes& held);
  void set_sizes(const Sizes& sizes);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Sizes sizes() const;
  [[nodiscard]] size_t spilled_bytes() const { return spilled_bytes_; }
  [[nodiscard]] size_t disk_bytes() const { return disk_bytes_; }
  [[nodiscard]] size_t file_count() const { return file_count_; }

 private:
  Options options_;
  std::atomic<size_t> spilled_bytes_ = 0;
  std::atomic<size_t> disk_bytes_ = 0;
  std::atomic<size_t> file_count_ = 0;

  mutable std::mutex mutex_;
  size_t place_count_ = 0;
  std::vector<bool> full_;
  Sizes sizes_;
};

}  // namespace tenon::cache
