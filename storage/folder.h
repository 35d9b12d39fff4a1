// The folder beside a catalog, which holds its tables' files, and through which its processes see each other.
//
// A file is removed only for a known cause: a commit has retired it and no reader is older, or its writer has ended
// without a commit. So a catalog that is put back from a copy harms none of the files that it does not know.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>

#include <vector>
#include "io/descriptor.h"

namespace tenon::storage {

// Thread-safe. Nothing is made on disk until something is written.
class Folder {
 public:
  explicit Folder(const std::filesystem::path& catalog);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Opens one of the small files that all processes write to, and makes it if it is missing.
  [[nodiscard]] Descriptor open_shared(const std::string& name) const;
  [[nodiscard]] Descriptor open_locks() const { return open_shared(std::string(kLocks)); }
  // Gives a new file the owner and the permissions of the catalog.
  void adopt(const std::filesystem::path& file) const;

  // While it is open, no file goes that this commit or a later one has.
  [[nodiscard]] Descriptor pin(uint64_t commit) const;
  [[nodiscard]] bool is_pinned_before(uint64_t commit) const;

  // Removes the files whose names start with one of these: a table's file goes with its indexes.
  void remove_starting_with(const std::vector<std::string>& names) const;
  // Removes what killed writers have left. `is_listed` says whether the catalog, as it is by then, names a file.
  void remove_leftovers(const std::function<bool(const std::string&)>& is_listed) const;

 private:
  static constexpr std::string_view kLocks = "locks";

  [[nodiscard]] std::vector<std::string> names() const;

  std::filesystem::path catalog_;
  std::filesystem::path path_;
};

// Stands for the files that one transaction writes. While it lives, a marker in the folder says that they are in use.
class Draft {
 public:
  explicit Draft(std::shared_ptr<const Folder> folder);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  [[nodiscard]] const std::shared_ptr<const Folder>& folder() const { return folder_; }
  [[nodiscard]] std::string new_file_name(std::string_view table);
  // A commit that has failed may have been made all the same. Its files and the marker then stay, for
  // remove_leftovers to decide.
  void set_in_doubt(bool is_in_doubt) { is_in_doubt_ = is_in_doubt; }
  [[nodiscard]] bool is_in_doubt() const { return is_in_doubt_; }

 private:
  std::shared_ptr<const Folder> folder_;
  std::string token_;
  std::filesystem::path marker_path_;
  Descriptor marker_;
  std::atomic<size_t> file_count_ = 0;
  std::atomic<bool> is_in_doubt_ = false;
};

}  // namespace tenon::storage
