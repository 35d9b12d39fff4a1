// From a path in a table's metadata to a file. Whoever wrote the metadata is not trusted with this machine's files.
#pragma once

#include "io/file_system.h"
#include "io/input_file.h"
#include "source/options.h"

namespace tenon::connectors::lake {

class Paths {
 public:
  // For metadata that was read from `origin`.
  Paths(const Location& origin, Options server_options);
  // For metadata that a catalog has sent. It may name local files only below `local_root`, if that is a local path.
  Paths(std::string_view local_root, Options server_options);

  // Relative paths, and those below `recorded`, then lead into `folder`, so that a table can be moved.
  void set_folder(Location folder, std::string shown, std::string_view recorded);
  // For a table that lies where its metadata says. Throws for a folder that is not to be read.
  void set_folder(std::string_view recorded);
  // Other relative paths then start there, as they did for a local writer that was given such a path.
  void set_working_directory(const std::filesystem::path& folder) { working_directory_ = absolute(folder / "."); }

  // These throw for a path that is not to be followed.
  void check(std::string_view path) const { static_cast<void>(place_of(path)); }
  [[nodiscard]] std::string shown(std::string_view path) const { return shown(place_of(path)); }
  [[nodiscard]] FileName file(std::string_view path, std::optional<FileStamp> listed = {}) const;
  // For a file whose name is never used again, so that its size is all that must be known to fetch it.
  [[nodiscard]] FileName file(std::string_view path, uint64_t bytes) const {
    return bytes > 0 ? file(path, FileStamp{.size = bytes}) : file(path);
  }

 private:
  struct Place {
    std::string path;
    bool is_in_folder = false;
  };

  [[nodiscard]] Place place_of(std::string_view path) const;
  [[nodiscard]] std::string shown(const Place& place) const;

  Options server_options_;
  std::optional<std::string> local_root_;  // ends with a slash
  bool reaches_s3_ = true;
  Location folder_;
  std::string shown_folder_;
  std::string recorded_;
  std::filesystem::path working_directory_;
};

// The whole of one file.
[[nodiscard]] std::string read_whole_file(const FileName& name);

}  // namespace tenon::connectors::lake
