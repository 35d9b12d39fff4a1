#pragma once

#include <filesystem>
#include <string>

#include <sys/types.h>
#include "io/packing.h"

namespace tenon {

// Writes all of `bytes`. Returns errno, or 0.
[[nodiscard]] int write_fully(int descriptor, std::string_view bytes);

// Puts on disk the names in a folder, so that a file that was just made there outlasts a loss of power.
void sync_folder(const std::filesystem::path& folder);

// A file that takes its name only when it is whole. Until commit it is hidden in the same folder, and goes with this
// object. A device or a pipe is written directly. A protected file is refused.
class OutputFile {
 public:
  // A new file of Tenon's own, which may lie in a protected folder.
  struct Own {
    bool is_synced = true;
  };

  OutputFile(const std::filesystem::path& path, std::string shown, Packing packing = Packing::kNone);
  OutputFile(const std::filesystem::path& path, Own own);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  [[nodiscard]] const std::string& name() const { return shown_; }
  // Bytes appended so far.
  [[nodiscard]] uint64_t size() const { return flushed_ + buffer_.size(); }
  void append(std::string_view bytes);

  // See file_label.h.
  void commit(std::string_view label = {});

 private:
  void open_hidden(mode_t mode);
  void flush();
  void check(int error) const;

  std::filesystem::path path_;
  std::filesystem::path hidden_path_;  // empty when there is none
  std::string shown_;
  Packing packing_ = Packing::kNone;
  bool is_synced_ = true;
  int descriptor_ = -1;
  bool is_unnamed_ = false;
  std::string buffer_;
  uint64_t flushed_ = 0;
};

}  // namespace tenon
