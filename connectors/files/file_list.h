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
  Location base;                 // of their paths
  std::vector<FoundFile> files;  // in the order of their paths; never none
  size_t fixed_bytes = 0;        // of the start that the path gives them all
  bool is_stream = false;        // it has one file, which is a stream
  bool is_many = false;          // a glob or a folder, however many it holds

  [[nodiscard]] FileName name_of(const FoundFile& file) const;
  [[nodiscard]] Partition partition_of(const FoundFile& file) const;
};

// `given` starts from `folder` unless it is absolute. `place` is where that leads, and `entry` what is there.
struct FoundPath {
  FoundPath(const std::string& folder, const std::string& path, const Options& server_options, const Caller& caller);

  std::string given;  // without secrets
  Location base;
  Location place;
  std::optional<FolderEntry> entry;
};

[[nodiscard]] bool is_pattern(std::string_view path);
// Throws 58P01 where there is none.
[[nodiscard]] FileList find_files(const FoundPath& path, const Options& options);

// The one file that the path names, to be read in order and unpacked by its extension.
[[nodiscard]] FileName one_file(const std::string& folder, const std::string& path);

enum class TableFormat : uint8_t { kNone, kDelta, kIceberg, kHudi };
[[nodiscard]] TableFormat table_format_of(const Location& folder);

// Sorted, and without hidden ones and those like _SUCCESS.
[[nodiscard]] std::vector<FolderEntry> visible_entries(const Location& folder);

}  // namespace tenon::connectors::files
