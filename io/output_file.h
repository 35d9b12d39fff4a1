#pragma once

#include <filesystem>
#include <string>

#include "io/file_system.h"
#include "io/packing.h"

namespace tenon {

// Writes all of `bytes`. Returns errno, or 0.
[[nodiscard]] int write_fully(int descriptor, std::string_view bytes);

// Puts on disk the names in a folder, so that a file that was just made there outlasts a loss of power.
void sync_folder(const std::filesystem::path& folder);

// A NewFile with a buffer, which can pack what it is given.
class OutputFile {
 public:
  // A new file of Tenon's own, which may lie in a protected folder.
  struct Own {
    bool is_synced = true;
  };

  OutputFile(const std::filesystem::path& path, std::string shown, Packing packing = Packing::kNone);
  OutputFile(const std::filesystem::path& path, Own own);
  // It is packed as its extension says.
  OutputFile(const Location& place, std::string shown, bool with_folders = false);

  [[nodiscard]] const std::string& name() const { return shown_; }
  // Bytes appended so far.
  [[nodiscard]] uint64_t size() const { return flushed_ + buffer_.size(); }
  void append(std::string_view bytes);

  // See file_label.h.
  void commit(std::string_view label = {});

 private:
  void flush();

  std::string shown_;
  Packing packing_ = Packing::kNone;
  std::unique_ptr<NewFile> file_;
  std::string buffer_;
  uint64_t flushed_ = 0;
};

}  // namespace tenon
