// The folders that hold cache files, and the removal of what killed processes left in them.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "core/log.h"

namespace tenon::cache {

// Starts the name of each temporary file of this process.
[[nodiscard]] std::string process_tag();

// A folder under $TMPDIR that only this user can enter. It goes with the process's last cache file.
class PrivateDirectory {
 public:
  static std::shared_ptr<PrivateDirectory> share();

  PrivateDirectory();
  ~PrivateDirectory();
  PrivateDirectory(const PrivateDirectory&) = delete;
  PrivateDirectory& operator=(const PrivateDirectory&) = delete;

  [[nodiscard]] std::filesystem::path path() const { return path_; }

 private:
  std::string path_;
  int lock_;
};

// Both remove only this user's cache files that no process holds, and never throw.
void remove_leftovers(const std::filesystem::path& directory, const Log& log);
// In the private folders, and those too.
void remove_private_leftovers(const Log& log);

// Removes a cache file that no process holds, if `is_unwanted` still says so once nobody can take it up.
bool remove_if_abandoned(const std::filesystem::path& path, const std::function<bool()>& is_unwanted);
// The entries of a folder whose names start so; none if it cannot be read.
[[nodiscard]] std::vector<std::string> names_in(const std::filesystem::path& directory, std::string_view prefix);

}  // namespace tenon::cache
