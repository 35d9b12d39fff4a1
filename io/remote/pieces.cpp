#include "io/remote/pieces.h"

#include <algorithm>
#include <deque>

#include "core/parse.h"
#include "io/input_file.h"

namespace tenon {
namespace {

// It is never destroyed, as requests may be under way while the program ends.
struct Shared {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<RemoteVersion>> versions;
  size_t size_to_sweep_at = 0;
  std::deque<std::shared_ptr<Piece>> cached;  // the oldest first
  size_t cached_bytes = 0;

  static Shared& instance() {
    static Shared& shared = *new Shared;
    return shared;
  }
};

template <typename Map>
void sweep_now_and_then(Map& map, size_t& size_to_sweep_at) {
  if (map.size() < size_to_sweep_at) return;
  std::erase_if(map, [](const auto& entry) { return entry.second.expired(); });
  size_to_sweep_at = 2 * map.size() + 16;
}

}  // namespace

std::optional<ContentRange> content_range_of(const http::Response& response) {
  std::string_view text = response.header("content-range");
  take_while(text, [](char c) { return is_letter(c) || c == ' '; });
  std::array<int64_t, 3> numbers{};
  for (int64_t& number : numbers) {
    if (parse_integer(take_while(text, is_digit), number) != Parsed::kOk) return std::nullopt;
    text.remove_prefix(std::min<size_t>(text.size(), 1));
  }
  const auto [first, last, size] = numbers;
  if (response.status != 206 || first > last || last >= size) return std::nullopt;
  return ContentRange{{static_cast<uint64_t>(first), static_cast<uint64_t>(last - first + 1)},
                      static_cast<uint64_t>(size)};
}

Piece::Piece(std::shared_ptr<RemoteVersion> version, ByteRange range, std::shared_ptr<const RemoteFiles> files)
    : version_(std::move(version)), range_(range), files_(std::move(files)), asker_(asking_statement()) {
  http::Request request = files_->request_for(version_->path);
  request.headers.push_back(fmt::format("Range: bytes={}-{}", range.offset, range.end() - 1));
  request.most_bytes = range.bytes;
  request.receive = std::bind_front(&Piece::store, this);
  make_room();
  request.takes_only_start = true;
  exchange_.emplace(std::move(request));
}

Piece::Piece(std::shared_ptr<RemoteVersion> version, uint64_t offset, std::string_view bytes)
    : version_(std::move(version)), range_{offset, bytes.size()}, is_verified_(true) {
  make_room();
  store(0, bytes);
}

void Piece::make_room() {
  const auto account = std::make_shared<MemoryAccount>("reading a remote file");
  for (uint64_t done = 0; done < range_.bytes; done += Block::kPageSize)
    pages_.emplace_back(*account, std::min(Block::kPageSize, range_.bytes - done));
}

void Piece::store(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t start = offset % Block::kPageSize;
    const size_t count = bytes.copy(pages_[offset / Block::kPageSize].data() + start, Block::kPageSize - start);
    bytes.remove_prefix(count);
    offset += count;
  }
}

void Piece::wait() {
  constexpr long kPastTheEnd = 416;
  if (is_verified_) return;
  const http::Response& response = exchange_->wait();
  if (response.status == kPastTheEnd) version_->confirm(UINT64_MAX, 0);
  if (!response.is_success()) throw files_->refusal(version_->path, response);
  const uint64_t etag = hash_of_etag(response.header("etag"));
  const std::optional<ContentRange> given = content_range_of(response);
  int64_t length = 0;
  // A server may answer a request for all of a file as if it named no range.
  const bool is_whole =
      response.status == 200 && parse_integer(response.header("content-length"), length) == Parsed::kOk;
  if (given || is_whole) version_->confirm(given ? given->file_size : static_cast<uint64_t>(length), etag);
  const bool starts_rightly = given ? given->range.offset == range_.offset : is_whole && range_.offset == 0;
  if (!starts_rightly || response.body_bytes != range_.bytes) {
    throw Error(SqlState::kProtocolViolation, "the server of file \"{}\" sent other bytes than those from {} to {}",
                version_->path, range_.offset, range_.end() - 1);
  }
  is_verified_ = true;
}

size_t Piece::read(uint64_t offset, std::span<char> into) {
  wait();
  const size_t total = std::min(into.size(), range_.end() - offset);
  for (size_t done = 0; done < total;) {
    const uint64_t place = offset - range_.offset + done;
    const size_t count = std::min(total - done, Block::kPageSize - place % Block::kPageSize);
    std::copy_n(pages_[place / Block::kPageSize].data() + place % Block::kPageSize, count, &into[done]);
    done += count;
  }
  return total;
}

bool Piece::is_of_no_use() {
  if (is_verified_ || !has_arrived(nullptr)) return false;
  try {
    wait();
    return false;
  } catch (const std::exception&) {
    const std::shared_ptr<const StatementContext> asker = asker_.lock();
    return !asker || asker != asking_statement();
  }
}

std::shared_ptr<RemoteVersion> RemoteVersion::of(const RemoteFiles& files, const std::string& path, FileStamp stamp) {
  const std::string key = fmt::format("{} {} {}", stamp.inode, stamp.size, files.request_for(path).url);
  Shared& shared = Shared::instance();
  const std::scoped_lock lock(shared.mutex);
  sweep_now_and_then(shared.versions, shared.size_to_sweep_at);
  std::weak_ptr<RemoteVersion>& known = shared.versions[key];
  std::shared_ptr<RemoteVersion> version = known.lock();
  if (!version || version->has_changed_) known = version = std::make_shared<RemoteVersion>(path, stamp);
  return version;
}

void RemoteVersion::confirm(uint64_t size, uint64_t etag) {
  uint64_t known = 0;
  if (size == stamp.size && (etag_.compare_exchange_strong(known, etag) || known == etag)) return;
  has_changed_ = true;
  throw_file_changed(path);
}

std::shared_ptr<Piece> RemoteVersion::piece_at(uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  auto after = pieces_.upper_bound(offset);
  std::shared_ptr<Piece> piece = after == pieces_.begin() ? nullptr : (--after)->second.lock();
  return piece && offset < piece->range().end() && !piece->is_of_no_use() ? piece : nullptr;
}

size_t RemoteVersion::cover(ByteRange range, const std::shared_ptr<const RemoteFiles>& files, Pieces& pieces) {
  // A store serves each connection only so fast.
  const uint64_t largest = std::clamp(MemoryBudget::limit() / 64, 256 * kKilobyte, 4 * kMegabyte);
  const uint64_t end = std::min(range.end(), stamp.size);
  size_t asked = 0;
  const std::scoped_lock lock(mutex_);
  sweep_now_and_then(pieces_, size_to_sweep_at_);
  auto next = pieces_.upper_bound(range.offset);
  if (next != pieces_.begin()) --next;
  for (uint64_t offset = range.offset; offset < end;) {
    const std::shared_ptr<Piece> known = next == pieces_.end() ? nullptr : next->second.lock();
    if (next != pieces_.end() && (!known || known->is_of_no_use())) {
      next = pieces_.erase(next);
    } else if (known && known->range().offset <= offset) {
      if (offset < known->range().end()) offset = pieces.emplace_back(known)->range().end();
      ++next;
    } else {
      const ByteRange missing{offset, std::min({end, offset + largest, known ? known->range().offset : end}) - offset};
      pieces_.emplace(offset, pieces.emplace_back(std::make_shared<Piece>(shared_from_this(), missing, files)));
      offset += missing.bytes;
      asked += missing.bytes;
    }
  }
  return asked;
}

void RemoteVersion::take(uint64_t offset, std::string_view bytes) {
  const auto piece = std::make_shared<Piece>(shared_from_this(), offset, bytes);
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(pieces_, [](const auto& entry) { return entry.second.expired(); });
    if (!pieces_.empty() || piece->range().bytes == 0) return;
    pieces_.emplace(offset, piece);
  }
  keep_in_cache({piece});
}

void keep_in_cache(const Pieces& pieces) {
  // What a piece takes beside its bytes.
  constexpr size_t kOverhead = 4 * kKilobyte;
  const size_t most_bytes = std::min(MemoryBudget::limit() / 16, 64 * kMegabyte);
  Shared& shared = Shared::instance();
  const std::scoped_lock lock(shared.mutex);
  for (const std::shared_ptr<Piece>& piece : pieces) {
    if (std::ranges::find(shared.cached, piece) == shared.cached.end())
      shared.cached_bytes += shared.cached.emplace_back(piece)->range().bytes + kOverhead;
  }
  for (; shared.cached_bytes > most_bytes; shared.cached.pop_front())
    shared.cached_bytes -= shared.cached.front()->range().bytes + kOverhead;
}

}  // namespace tenon
