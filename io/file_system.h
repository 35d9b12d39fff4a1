// The places where files lie: this machine, a web server, an S3 bucket or a zip archive.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/caller.h"
#include "io/fetch.h"
#include "io/file_stamp.h"

namespace tenon {

struct FileName;

struct FolderEntry {
  std::string name;
  bool is_file = false;  // this and the next follow a link
  bool is_folder = false;
  bool is_link = false;
  bool is_stream = false;          // a pipe, a device, or a page that may differ each time that it is read
  std::optional<FileStamp> stamp;  // where finding it has told that
};

struct ByteRange {
  uint64_t offset = 0;
  uint64_t bytes = 0;

  [[nodiscard]] uint64_t end() const { return offset + bytes; }
};

// One version of a file. Thread-safe.
class OpenFile {
 public:
  virtual ~OpenFile() = default;
  // As it is now, or else as every read must find it.
  [[nodiscard]] virtual FileStamp stamp() const = 0;
  // The bytes must all be there.
  virtual void read(uint64_t offset, std::span<char> into) const = 0;
  // Fetches bytes ahead, and holds them while the result lives. Null for a local file. NOLINTNEXTLINE(*-value-param)
  [[nodiscard]] virtual std::unique_ptr<Fetch> fetch(std::vector<ByteRange> /*ranges*/) const { return nullptr; }
  // The same, but they go to a cache of recent bytes, and may be dropped from it. NOLINTNEXTLINE(*-value-param)
  virtual void fetch_to_cache(std::vector<ByteRange> /*ranges*/) const {}
  // See file_label.h.
  [[nodiscard]] virtual std::string label() const { return {}; }
};

// A file that takes its name only when it is whole. It leaves nothing behind unless it is committed.
class NewFile {
 public:
  virtual ~NewFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void commit(std::string_view label) = 0;
};

// Paths are absolute, and those of remote files are URLs. Thread-safe. Make it with std::make_shared.
class FileSystem : public std::enable_shared_from_this<FileSystem> {
 public:
  virtual ~FileSystem() = default;
  // Nothing if there is no such file or folder. The entry has no name.
  [[nodiscard]] virtual std::optional<FolderEntry> find(const std::string& path) const = 0;
  // In the order of their names. None if there is no such folder.
  [[nodiscard]] virtual std::vector<FolderEntry> list(const std::string& folder) const = 0;
  // Stands in for this one within `folder`, for a search that will list much of what lies there.
  [[nodiscard]] virtual std::shared_ptr<const FileSystem> listed_below(const std::string& /*folder*/) const {
    return shared_from_this();
  }
  // Starts what find() will ask of another machine, so that a statement's tables are found together.
  virtual void expect(const std::string& /*path*/) const {}

  // Gives the name a copy if the file cannot be read at any offset where it lies.
  [[nodiscard]] virtual FileName make_readable(const FileName& name, const Caller& caller) const;
  [[nodiscard]] virtual std::unique_ptr<OpenFile> open(const FileName& name) const = 0;
  // As OpenFile::fetch, for a file that has its stamp and is about to be opened.
  [[nodiscard]] virtual std::unique_ptr<Fetch> fetch(const FileName& /*name*/, ByteRange /*range*/) const {
    return nullptr;
  }

  // These two throw 0A000 where files are only read. Missing folders are made only `with_folders`.
  [[nodiscard]] virtual std::unique_ptr<NewFile> create(const std::string& path, const std::string& shown,
                                                        bool with_folders) const;
  virtual void remove(const std::string& path) const;
};

struct Location {
  std::shared_ptr<const FileSystem> system;
  std::string path;

  // `name` is relative.
  [[nodiscard]] Location operator/(std::string_view name) const;
  [[nodiscard]] std::optional<FolderEntry> find() const { return system->find(path); }
  [[nodiscard]] std::vector<FolderEntry> list() const { return system->list(path); }
  [[nodiscard]] bool is_remote() const;
  // A remote file's stamp, or only its size, spares a request.
  [[nodiscard]] FileName file(std::optional<FileStamp> stamp = {}) const;
};

[[nodiscard]] const std::shared_ptr<const FileSystem>& local_files();
// "s3" for s3://lake, in lower case. Empty for a path that is no URL.
[[nodiscard]] std::string scheme_of(std::string_view path);
[[nodiscard]] inline bool is_url(std::string_view path) { return !scheme_of(path).empty(); }
// `name` itself if it is absolute or a URL.
[[nodiscard]] std::string joined_path(std::string_view folder, std::string_view name);

// Starts to fetch the end of a remote file, where a footer lies. Null for any other.
[[nodiscard]] std::unique_ptr<Fetch> fetch_tail(const FileName& name);
inline constexpr size_t kFetchedTailBytes = size_t{256} << 10;

// Gives `take` the whole of each file, in order. Remote ones are fetched several at a time.
void read_whole_files(std::span<const FileName> names, const std::function<void(size_t, std::string)>& take);

}  // namespace tenon
