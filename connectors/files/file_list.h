// The files that a path names: one, those that a glob matches, or all below a folder.
#pragma once

#include "io/input_file.h"
#include "source/options.h"

namespace tenon::connectors::files {

// A table may have very many, so this is all that is kept of each.
struct FoundFile {
  std::string shown;
  FileStamp stamp;
};

// From folders such as year=2024. Nothing stands for NULL.
using Partition = std::vector<std::pair<std::string, std::optional<std::string>>>;

struct FileList {
  std::filesystem::path base;    // of their paths
  std::vector<FoundFile> files;  // in the order of their paths; never none
  size_t fixed_bytes = 0;        // of the start that the path gives them all
  bool is_stream = false;        // one pipe or device
  bool is_many = false;          // a glob or a folder, however many it holds

  [[nodiscard]] FileName name_of(const FoundFile& file) const { return {base / file.shown, file.shown}; }
  [[nodiscard]] Partition partition_of(const FoundFile& file) const;
};

// Throws 58P01 where there is none.
[[nodiscard]] FileList find_files(const std::filesystem::path& folder, const std::string& given,
                                  const Options& options);

struct FolderEntry {
  std::string name;
  bool is_file = false;  // this and the next follow a link
  bool is_folder = false;
  bool is_link = false;
};
// Sorted, and without hidden ones and those like _SUCCESS.
[[nodiscard]] std::vector<FolderEntry> visible_entries(const std::filesystem::path& folder);

}  // namespace tenon::connectors::files
