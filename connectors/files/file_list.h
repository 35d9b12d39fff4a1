// The files that a path names: one, those that a glob matches, or all below a folder.
#pragma once

#include "connectors/files/input_file.h"
#include "connectors/options.h"

namespace tenon::connectors::files {

struct FoundFile {
  FileName name;
  // From folders such as year=2024 below the path's fixed start. Nothing stands for NULL.
  std::vector<std::pair<std::string, std::optional<std::string>>> partition;
};

struct FileList {
  std::vector<FoundFile> files;  // in the order of their paths; never none
  bool is_stream = false;        // one pipe or device
  bool is_many = false;          // a glob or a folder, however many it holds
};

// Throws 58P01 where there is none.
[[nodiscard]] FileList find_files(const std::filesystem::path& folder, const std::string& given,
                                  const Options& options);
// The folder's entries, sorted, without hidden ones and those like _SUCCESS.
[[nodiscard]] std::vector<std::filesystem::directory_entry> visible_entries(const std::filesystem::path& folder);

}  // namespace tenon::connectors::files
