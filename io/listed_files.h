#pragma once

#include <map>

#include "io/file_system.h"

namespace tenon {

// The folders below one, made from a list of all the files in them. Zip files and S3 have only such lists.
class ListedFiles : public FileSystem {
 public:
  explicit ListedFiles(std::string root);

  // `name` leads from the root, and ends in a slash if it is a folder's. False if that file is there already.
  bool add(std::string_view name, FileStamp stamp);

  [[nodiscard]] std::optional<FolderEntry> find(const std::string& path) const override;
  [[nodiscard]] std::vector<FolderEntry> list(const std::string& folder) const override;
  // Only through the copy that make_readable() gives.
  [[nodiscard]] std::unique_ptr<OpenFile> open(const FileName& name) const override;

 protected:
  [[nodiscard]] std::string name_of(const std::string& path) const;

 private:
  std::string root_;
  std::map<std::string, FileStamp, std::less<>> files_;
};

}  // namespace tenon
