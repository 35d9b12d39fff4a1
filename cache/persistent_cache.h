// Caches that are kept under a name: NAME.idx, and the data files NAME.GENERATION-N.dat that it lists.
//
// A new one is written under temporary names. Its data files are then renamed, and its index file last, so a reader
// finds all of the old cache or all of the new. docs/lookup.md has the format.
#pragma once

#include <map>

#include "cache/spill_area.h"

namespace tenon::cache {

class PersistentCache {
 public:
  using Properties = std::map<std::string, std::string, std::less<>>;

  // Letters, digits, _ and -, as any file system and a hint can hold them. Throws 22023 for others.
  static void check_name(std::string_view name);
  [[nodiscard]] static std::vector<std::string> list(const std::filesystem::path& directory);

  PersistentCache(std::filesystem::path directory, std::string name)
      : directory_(std::move(directory)), name_(std::move(name)) {}

  // Reads the properties. False if there is no such cache. This and the next three throw XX001 for a damaged one.
  bool open();
  // Empty for one that it lacks.
  [[nodiscard]] std::string property(std::string_view name) const;
  [[nodiscard]] std::string read_index() const;
  [[nodiscard]] std::vector<std::unique_ptr<File>> open_data() const;
  [[nodiscard]] uint64_t file_bytes() const;

  // `area` made the data files, in this cache's directory.
  void replace(SpillArea& area, Properties properties, std::string_view index,
               std::span<const std::unique_ptr<File>> data);
  // False if there was none.
  bool drop() const;
  // Those of earlier generations, and of a process that was killed between two renames.
  void remove_unlisted_data() const;

 private:
  [[nodiscard]] std::filesystem::path index_path() const { return directory_ / (name_ + ".idx"); }

  std::filesystem::path directory_;
  std::string name_;
  std::unique_ptr<File> index_file_;
  uint64_t index_offset_ = 0;
  Properties properties_;
};

// Both kinds of leftover: temporary files, and data files that no persistent cache lists.
void clean_directory(const std::filesystem::path& directory, const Log& log);

}  // namespace tenon::cache
