// The ranges of a remote file that are in memory or on their way. Each stays for as long as somebody holds it.
#pragma once

#include <map>
#include <mutex>

#include "core/statement_context.h"
#include "io/remote/remote_files.h"

namespace tenon {

class RemoteVersion;

// Null on a thread that works for none.
[[nodiscard]] inline std::shared_ptr<const StatementContext> asking_statement() {
  return internal::thread_state.statement != nullptr ? StatementContext::current() : nullptr;
}

// One request's bytes. Thread-safe.
class Piece {
 public:
  Piece(std::shared_ptr<RemoteVersion> version, ByteRange range, std::shared_ptr<const RemoteFiles> files);
  Piece(std::shared_ptr<RemoteVersion> version, uint64_t offset, std::string_view bytes);

  [[nodiscard]] ByteRange range() const { return range_; }
  [[nodiscard]] bool has_arrived(const Fetch::Sleep& sleep) { return !exchange_ || exchange_->is_done(sleep); }
  // Waits for its bytes, and copies as many as it has from that offset of the file on.
  size_t read(uint64_t offset, std::span<char> into);
  // A failure belongs to the statement that asked, and the next one asks again.
  [[nodiscard]] bool is_of_no_use();

 private:
  void make_room();
  void store(uint64_t offset, std::string_view bytes);
  // Throws unless they are those bytes of that version.
  void wait();

  std::shared_ptr<RemoteVersion> version_;
  ByteRange range_;
  std::shared_ptr<const RemoteFiles> files_;
  std::weak_ptr<const StatementContext> asker_;
  // These are reused, where fresh memory would cost as much as the network does.
  std::vector<Block> pages_;
  std::atomic<bool> is_verified_ = false;
  std::optional<http::Exchange> exchange_;
};

using Pieces = std::vector<std::shared_ptr<Piece>>;

// One version of a file, which all its readers share. Thread-safe.
class RemoteVersion : public std::enable_shared_from_this<RemoteVersion> {
 public:
  [[nodiscard]] static std::shared_ptr<RemoteVersion> of(const RemoteFiles& files, const std::string& path,
                                                         FileStamp stamp);
  RemoteVersion(std::string path, FileStamp stamp) : path(std::move(path)), stamp(stamp), etag_(stamp.inode) {}

  // Null if no piece has that byte.
  [[nodiscard]] std::shared_ptr<Piece> piece_at(uint64_t offset);
  // Adds the pieces that hold `range`, and asks for those that are missing. Returns the size of these.
  size_t cover(ByteRange range, const std::shared_ptr<const RemoteFiles>& files, Pieces& pieces);
  // Puts bytes that came by another way into the cache.
  void take(uint64_t offset, std::string_view bytes);
  // Throws if the file is another one now.
  void confirm(uint64_t size, uint64_t etag);

  const std::string path;
  const FileStamp stamp;

 private:
  std::atomic<uint64_t> etag_;  // the first that was seen, if the stamp has none
  std::atomic<bool> has_changed_ = false;
  std::mutex mutex_;
  std::map<uint64_t, std::weak_ptr<Piece>> pieces_;  // by offset; those that live do not overlap
  size_t size_to_sweep_at_ = 0;
};

// The cache holds the latest pieces that it is given, in a 16th of memory_limit and at most 64 MB.
void keep_in_cache(const Pieces& pieces);

// Of the header Content-Range.
struct ContentRange {
  ByteRange range;
  uint64_t file_size = 0;
};
[[nodiscard]] std::optional<ContentRange> content_range_of(const http::Response& response);

}  // namespace tenon
