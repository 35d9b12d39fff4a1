#include "io/remote/remote_files.h"

#include <algorithm>
#include <list>
#include <utility>

#include "io/input_file.h"
#include "io/remote/pieces.h"
#include "io/scratch_file.h"

namespace tenon {
namespace {

class PiecesFetch final : public Fetch {
 public:
  PiecesFetch(RemoteVersion& version, const std::shared_ptr<const RemoteFiles>& files, std::vector<ByteRange> ranges) {
    // Another request costs more than a gap that is small, or small beside what it joins.
    constexpr uint64_t kSmallGap = 16 * kKilobyte;
    std::ranges::sort(ranges, {}, &ByteRange::offset);
    for (size_t i = 0; i < ranges.size();) {
      ByteRange joined = ranges[i];
      for (++i; i < ranges.size() && ranges[i].offset <= joined.end() + std::max(kSmallGap, ranges[i].bytes / 8); ++i)
        joined.bytes = std::max(joined.end(), ranges[i].end()) - joined.offset;
      bytes_ += version.cover(joined, files, pieces_);
    }
  }

  [[nodiscard]] bool has_arrived(const Sleep& sleep) override {
    return std::ranges::all_of(pieces_, [&](const std::shared_ptr<Piece>& piece) { return piece->has_arrived(sleep); });
  }
  [[nodiscard]] size_t bytes() const override { return bytes_; }
  [[nodiscard]] const Pieces& pieces() const { return pieces_; }

 private:
  Pieces pieces_;
  size_t bytes_ = 0;
};

class RemoteFile final : public OpenFile {
 public:
  RemoteFile(std::shared_ptr<const RemoteFiles> files, const std::string& path, FileStamp stamp)
      : files_(std::move(files)), version_(RemoteVersion::of(*files_, path, stamp)) {}

  [[nodiscard]] FileStamp stamp() const override { return version_->stamp; }

  void read(uint64_t offset, std::span<char> into) const override {
    if (offset > stamp().size || into.size() > stamp().size - offset) throw_file_changed(version_->path);
    for (Pieces asked; !into.empty();) {
      const std::shared_ptr<Piece> piece = version_->piece_at(offset);
      if (!piece || offset >= window_middle_) asked = read_ahead({offset, into.size()}, piece == nullptr);
      if (!piece) continue;
      const size_t count = piece->read(offset, into);
      offset += count;
      into = into.subspan(count);
    }
  }

  [[nodiscard]] std::unique_ptr<Fetch> fetch(std::vector<ByteRange> ranges) const override {
    return std::make_unique<PiecesFetch>(*version_, files_, std::move(ranges));
  }
  void fetch_to_cache(std::vector<ByteRange> ranges) const override {
    keep_in_cache(PiecesFetch(*version_, files_, std::move(ranges)).pieces());
  }

 private:
  // For a read that nobody announced. While such reads follow each other, a growing window is fetched before them.
  Pieces read_ahead(ByteRange wanted, bool is_missing) const {
    constexpr uint64_t kLeastBytes = 64 * kKilobyte;
    // Several threads read a file nearly in order.
    constexpr uint64_t kLookBack = 512 * kKilobyte;
    const uint64_t most_bytes = std::clamp(MemoryBudget::limit() / 16, kLeastBytes, 32 * kMegabyte);
    const std::scoped_lock lock(mutex_);
    const bool follows =
        wanted.offset >= window_.offset && wanted.offset <= window_.end() + kLookBack && window_.bytes > 0;
    Pieces pieces;
    if (!follows && !is_missing) {
      window_middle_ = UINT64_MAX;
    } else if (!follows) {
      window_ = {wanted.offset, std::max(wanted.bytes, kLeastBytes)};
      version_->cover(window_, files_, pieces);
      if (window_.bytes <= most_bytes / 4) keep_in_cache(pieces);
      held_ = pieces;
      window_middle_ = UINT64_MAX;
    } else {
      window_ = {wanted.offset, std::max(wanted.bytes, std::min(4 * window_.bytes, most_bytes))};
      version_->cover(window_, files_, pieces);
      std::erase_if(held_, [&](const auto& old) {
        return old->range().end() + kLookBack < wanted.offset || old->range().end() > wanted.offset;
      });
      held_.insert(held_.end(), pieces.begin(), pieces.end());
      window_middle_ = window_.offset + std::max(wanted.bytes, window_.bytes / 2);
    }
    return pieces;
  }

  std::shared_ptr<const RemoteFiles> files_;
  std::shared_ptr<RemoteVersion> version_;
  mutable std::mutex mutex_;
  mutable ByteRange window_;
  mutable Pieces held_;
  mutable std::atomic<uint64_t> window_middle_ = UINT64_MAX;  // a read from here on moves the window
};

// The probes that were sent before their statement needed them.
class EarlyProbes {
 public:
  static EarlyProbes& instance() {
    static EarlyProbes& probes = *new EarlyProbes;
    return probes;
  }

  void send(http::Request request) {
    constexpr size_t kMost = 32;
    const std::scoped_lock lock(mutex_);
    probes_.remove_if([](const Probe& probe) { return probe.asker.expired(); });
    if (probes_.size() >= kMost || find(request) != probes_.end()) return;
    std::string key = key_of(request);
    probes_.push_back({asking_statement(), std::move(key), std::make_unique<http::Exchange>(std::move(request))});
  }

  // Null if there is none.
  std::unique_ptr<http::Exchange> take(const http::Request& request) {
    const std::scoped_lock lock(mutex_);
    const auto found = find(request);
    if (found == probes_.end()) return nullptr;
    std::unique_ptr<http::Exchange> exchange = std::move(found->exchange);
    probes_.erase(found);
    return exchange;
  }

 private:
  struct Probe {
    std::weak_ptr<const StatementContext> asker;
    std::string key;
    std::unique_ptr<http::Exchange> exchange;
  };

  static std::string key_of(const http::Request& request) {
    const http::Credentials& login = request.credentials;
    return fmt::format("{}\n{}\n{}\n{}", request.url, login.user, login.password.value_or(""), login.bearer_token);
  }

  std::list<Probe>::iterator find(const http::Request& request) {
    const std::shared_ptr<const StatementContext> statement = asking_statement();
    const std::string key = key_of(request);
    return std::ranges::find_if(
        probes_, [&](const Probe& probe) { return statement && probe.asker.lock() == statement && probe.key == key; });
  }

  std::mutex mutex_;
  std::list<Probe> probes_;
};

}  // namespace

uint64_t hash_of_etag(std::string_view etag) {
  if (etag.empty() || etag.starts_with("W/")) return 0;
  if (etag.size() > 1 && etag.starts_with('"') && etag.ends_with('"')) etag = etag.substr(1, etag.size() - 2);
  return std::hash<std::string_view>()(etag) | 1;
}

SqlState state_of_status(long status) {
  if (status == 404 || status == 410) return SqlState::kUndefinedFile;
  return status == 401 || status == 403 ? SqlState::kInsufficientPrivilege : SqlState::kConnectionFailure;
}

http::Request RemoteFiles::probing_request(const std::string& path) const {
  http::Request request = request_for(path);
  request.headers.push_back(fmt::format("Range: bytes=-{}", kFetchedTailBytes));
  request.most_bytes = kFetchedTailBytes;
  request.takes_only_start = true;
  return request;
}

void RemoteFiles::expect(const std::string& path) const { EarlyProbes::instance().send(probing_request(path)); }

std::pair<std::optional<FolderEntry>, http::Response> RemoteFiles::probe(const std::string& path) const {
  http::Request request = probing_request(path);
  const std::unique_ptr<http::Exchange> early = EarlyProbes::instance().take(request);
  http::Response response = early ? std::move(early->wait()) : http::send(std::move(request));
  if (!response.is_success()) return {std::nullopt, std::move(response)};
  const uint64_t etag = hash_of_etag(response.header("etag"));
  std::optional<ContentRange> given = content_range_of(response);
  if (const size_t size = response.body.size();
      !given && response.header("content-length") == std::to_string(size) && (response.status == 200 || size == 0))
    given = {{0, size}, size};
  // Without an ETag, nothing would show that two ranges are of one version.
  if (!given || etag == 0 || given->range.bytes != response.body.size())
    return {FolderEntry{.is_stream = true}, std::move(response)};
  const FileStamp stamp{etag, given->file_size};
  RemoteVersion::of(*this, path, stamp)->take(given->range.offset, std::exchange(response.body, {}));
  return {FolderEntry{.is_file = true, .stamp = stamp}, std::move(response)};
}

std::unique_ptr<OpenFile> RemoteFiles::open(const FileName& name) const {
  FileName found = name;
  if (!name.stamp && !name.is_read_once) {
    const auto [entry, response] = probe(name.path);
    if (!entry) throw refusal(name.path, response);
    found.stamp = entry->stamp;
    found.is_read_once = entry->is_stream;
  }
  if (found.is_read_once) return local_files()->open(make_readable(found, {}));
  return std::make_unique<RemoteFile>(std::static_pointer_cast<const RemoteFiles>(shared_from_this()), name.path,
                                      *found.stamp);
}

std::unique_ptr<Fetch> RemoteFiles::fetch(const FileName& name, ByteRange range) const {
  return open(name)->fetch({range});
}

FileName RemoteFiles::make_readable(const FileName& name, const Caller& caller) const {
  if (!name.is_read_once) return name;
  auto copy = std::make_shared<ScratchFile>(name, caller);
  http::Request request = request_for(name.path);
  request.most_bytes = SIZE_MAX;
  request.takes_packed_body = packing_of(name.path) == Packing::kNone;
  request.receive = [&](uint64_t offset, std::string_view bytes) {
    if (offset == 0) copy = std::make_shared<ScratchFile>(name, caller);
    copy->append(bytes);
  };
  const http::Response response = http::send(std::move(request));
  if (response.status != 200) throw refusal(name.path, response);
  return copy->finish();
}

}  // namespace tenon
