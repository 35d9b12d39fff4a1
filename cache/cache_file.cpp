#include "cache/cache_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <mutex>
#include <random>

#include "core/error.h"
#include "core/settings.h"

namespace tenon::cache {
namespace {

constexpr std::string_view kHeader = "TENON CACHE 1\n";
// Blocks start on a page of the file system.
constexpr size_t kHeaderRoom = 4096;

std::atomic<size_t> disk_bytes = 0;

// A process id alone can repeat, in containers that share a directory or after a kill.
std::string process_tag() {
  static const uint32_t kRandom = std::random_device()();
  return fmt::format("tenon-{}-{:08x}", getpid(), kRandom);
}

uint64_t checksum(const char* index, const char* data, const Extent& extent) {
  return XXH3_64bits(data, extent.data_size) + 3 * XXH3_64bits(index, extent.index_size);
}

}  // namespace

// A folder under $TMPDIR that only this user can enter. It goes with the process's last cache file.
class CacheFiles::PrivateDirectory {
 public:
  static std::shared_ptr<PrivateDirectory> share() {
    static std::mutex mutex;
    static std::weak_ptr<PrivateDirectory> current;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<PrivateDirectory> directory = current.lock();
    if (!directory) current = directory = std::make_shared<PrivateDirectory>();
    return directory;
  }

  PrivateDirectory() {
    const char* parent = std::getenv("TMPDIR");
    const std::string name = parent != nullptr && *parent != '\0' ? parent : "/tmp";
    path_ = name + "/tenon-cache-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) {
      throw system_error(fmt::format("create a cache directory in \"{}\"", name), errno)
          .hint("Set cache_directory to a writable folder.");
    }
  }
  ~PrivateDirectory() { rmdir(path_.c_str()); }
  PrivateDirectory(const PrivateDirectory&) = delete;
  PrivateDirectory& operator=(const PrivateDirectory&) = delete;

  [[nodiscard]] std::filesystem::path path() const { return path_; }

 private:
  std::string path_;
};

class CacheFiles::File {
 public:
  explicit File(std::string path) : path_(std::move(path)) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor_ < 0) throw failure("create", errno);
  }
  ~File() {
    unlink(path_.c_str());
    close(descriptor_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  uint64_t append(std::span<const char> bytes) {
    const uint64_t offset = size_.fetch_add(bytes.size());
    write_at(offset, bytes);
    return offset;
  }

  void write_at(uint64_t offset, std::span<const char> bytes) const {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t count = pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
      if (count < 0 && errno != EINTR) throw failure("write", errno);
      done += std::max<ssize_t>(count, 0);
    }
  }

  void read_at(uint64_t offset, std::span<char> bytes) const {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t count = pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
      if (count == 0) throw damaged();
      if (count < 0 && errno != EINTR) throw failure("read", errno);
      done += std::max<ssize_t>(count, 0);
    }
  }

  [[nodiscard]] Error damaged() const {
    return Error(SqlState::kDataCorrupted, "cache file \"{}\" is damaged", path_)
        .hint("Check the disk, and that nothing else writes to the cache directory.");
  }

 private:
  [[nodiscard]] Error failure(std::string_view action, int number) const {
    return system_error(fmt::format("{} cache file \"{}\"", action, path_), number)
        .hint("Set cache_directory to a writable folder with room, or raise memory_limit.");
  }

  std::string path_;
  int descriptor_;
  std::atomic<uint64_t> size_ = kHeaderRoom;
};

void SpillArea::check_directories() const {
  for (const std::filesystem::path& directory : options_.directories) {
    if (access((directory / "").c_str(), W_OK | X_OK) != 0) {
      throw system_error(fmt::format("use cache directory \"{}\"", directory.string()), errno)
          .hint("Create it, or set cache_directory to a writable folder.");
    }
  }
}

CacheFiles::CacheFiles(std::shared_ptr<SpillArea> area) : area_(std::move(area)) {
  const SpillArea::Options& options = area_->options_;
  const size_t number = area_->file_count_.fetch_add(2) / 2;
  if (options.directories.empty()) private_directory_ = PrivateDirectory::share();
  const std::filesystem::path directory =
      private_directory_ ? private_directory_->path() : options.directories[number % options.directories.size()];
  const std::string stem = directory / fmt::format("{}-{}-{}", process_tag(), options.name, number);
  index_ = std::make_unique<File>(stem + ".idx");
  data_ = std::make_unique<File>(stem + ".dat");
  index_->write_at(0, kHeader);
  data_->write_at(0, kHeader);
}

CacheFiles::~CacheFiles() { disk_bytes -= bytes_; }

Extent CacheFiles::write(std::span<const char> index, std::span<const char> data) {
  const size_t size = index.size() + data.size();
  bytes_ += size;
  const size_t total = disk_bytes += size;
  if (const std::optional<size_t> cap = area_->options_.max_disk_bytes; cap && total > *cap) {
    throw Error(SqlState::kDiskFull, "cache files would exceed max_cache_disk ({})", format_size(*cap))
        .hint("Raise max_cache_disk or memory_limit.");
  }
  Extent extent{index_->append(index), data_->append(data), index.size(), data.size()};
  extent.checksum = checksum(index.data(), data.data(), extent);
  area_->spilled_bytes_ += size;
  return extent;
}

void CacheFiles::read(const Extent& extent, char* index, char* data) const {
  index_->read_at(extent.index_offset, {index, extent.index_size});
  data_->read_at(extent.data_offset, {data, extent.data_size});
  if (checksum(index, data, extent) != extent.checksum) throw data_->damaged();
}

}  // namespace tenon::cache
