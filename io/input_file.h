#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/file_system.h"
#include "io/packing.h"

namespace tenon {

class ByteStream;
class ScratchFile;
class StreamWindow;

struct FileName {
  std::filesystem::path path;
  std::string shown;                        // in messages
  std::shared_ptr<const ScratchFile> copy;  // read in the file's place
  // With either of these it is a stream: its bytes are those of the decoded text, and are best read in order.
  Packing packing = Packing::kNone;
  std::string encoding;  // empty for UTF-8
  std::shared_ptr<const FileSystem> system = local_files();
  std::optional<FileStamp> stamp;  // that it was found with
  bool is_read_once = false;       // see FolderEntry::is_stream

  [[nodiscard]] bool is_remote() const { return !copy && is_url(path.native()); }
  [[nodiscard]] FileName readable(const Caller& caller) const { return system->make_readable(*this, caller); }
  [[nodiscard]] bool is_stream() const { return packing != Packing::kNone || !encoding.empty(); }
};

// A file that is open for reading at any offset, from any thread.
class File {
 public:
  static constexpr size_t kUsualLookBack = size_t{1280} << 10;

  // A read of a stream that lies over `look_back` bytes before the latest one starts it again.
  explicit File(const FileName& name, size_t look_back = kUsualLookBack);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  [[nodiscard]] const std::string& name() const { return name_.shown; }
  // On disk.
  [[nodiscard]] uint64_t size() const { return stamp_.size; }
  // Where its bytes end. A stream knows that once a read has got there.
  [[nodiscard]] std::optional<uint64_t> known_end() const;
  [[nodiscard]] uint64_t estimated_end() const;
  [[nodiscard]] bool has_byte_at(uint64_t offset) const;
  [[nodiscard]] std::string label() const { return bytes_->label(); }
  [[nodiscard]] bool is_remote() const { return is_remote_; }
  // As OpenFile's. The first is null for a stream too, which reads ahead by itself.
  [[nodiscard]] std::unique_ptr<Fetch> fetch(std::vector<ByteRange> ranges) const {
    return window_ ? nullptr : bytes_->fetch(std::move(ranges));
  }
  void fetch_to_cache(std::vector<ByteRange> ranges) const { bytes_->fetch_to_cache(std::move(ranges)); }
  // As it was when opened.
  [[nodiscard]] const FileStamp& stamp() const { return stamp_; }
  // Throws unless the file is still as it was.
  void check_unchanged_since(const FileStamp& earlier) const;

  // Of the bytes on disk, which must all be there.
  void read(uint64_t offset, std::span<char> into) const { bytes_->read(offset, into); }
  // These two give fewer bytes at the end.
  [[nodiscard]] size_t read_some(uint64_t offset, std::span<char> into) const;
  [[nodiscard]] std::string read_text(uint64_t offset, size_t bytes) const;
  // Where the line starts that lies `lines` physical lines on from `offset`, or else the end.
  [[nodiscard]] uint64_t skip_lines(uint64_t offset, uint64_t lines) const;
  // From 1. Reads the file up to `offset`, once, so that scans need not count lines.
  [[nodiscard]] uint64_t line_at(uint64_t offset) const;

 private:
  class StoredBytes;

  [[nodiscard]] std::unique_ptr<ByteStream> open_stream() const;
  [[nodiscard]] uint64_t count_line_ends(uint64_t offset, size_t bytes) const;

  FileName name_;
  // A stream is decoded a second time to count its lines, so that its readers are not set back.
  std::unique_ptr<StreamWindow> window_;
  std::unique_ptr<StreamWindow> window_for_lines_;
  mutable std::atomic<uint64_t> most_stored_bytes_read_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<uint64_t> lines_before_step_{0};
  std::unique_ptr<OpenFile> bytes_;
  FileStamp stamp_;
  bool is_remote_;
};

// SQLSTATE 55000.
[[noreturn]] void throw_file_changed(std::string_view shown);

// Whether `at` is the last byte of a line break: LF, CR LF or a lone CR. Reads at[1].
[[nodiscard]] inline bool ends_line(const char* at) { return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n'); }

}  // namespace tenon
