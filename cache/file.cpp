#include "cache/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

namespace tenon::cache {
namespace {

constexpr std::string_view kHeader = "TENON CACHE 1\n";
static_assert(kHeader.starts_with(kFileMagic));

Error failure(std::string_view action, const std::string& path, int number) {
  return system_error(fmt::format("{} cache file \"{}\"", action, path), number)
      .hint("Set cache_directory to a writable folder with room, or raise memory_limit.");
}

}  // namespace

std::unique_ptr<File> File::create(std::string path) {
  // The owner comes first, so that nothing can fail between making the file and having it removed.
  std::unique_ptr<File> file(new File(std::move(path)));
  const int descriptor = ::open(file->path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) throw failure("create", file->path_, errno);
  file->descriptor_ = descriptor;
  file->temporary_ = true;
  // A new descriptor is the lowest that is free, so it tells how many are in use. The rest are for sources and clients.
  if (rlimit files{};
      getrlimit(RLIMIT_NOFILE, &files) == 0 && static_cast<rlim_t>(descriptor) >= files.rlim_cur / 4 * 3) {
    throw Error(SqlState("53000"), "cache files would take more than three quarters of the limit of {} open files",
                files.rlim_cur)
        .hint("Raise max_buffer_rows, memory_limit, or that limit (ulimit -n).");
  }
  // Where a file system has no locks, nobody can take one to remove the file either.
  while (flock(descriptor, LOCK_EX) != 0 && errno == EINTR) {
  }
  file->write_at(0, kHeader);
  return file;
}

std::unique_ptr<File> File::open(std::string path) {
  std::unique_ptr<File> file(new File(std::move(path)));
  const int descriptor = file->descriptor_ = ::open(file->path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0 && errno == ENOENT) return nullptr;
  if (descriptor < 0) throw failure("open", file->path_, errno);
  struct stat status {};
  if (fstat(descriptor, &status) != 0) throw failure("open", file->path_, errno);
  // Whoever could write the file could choose a query's rows.
  if (status.st_uid != geteuid()) throw failure("use another user's", file->path_, EACCES);
  file->size_ = status.st_size;
  std::array<char, kHeader.size()> header{};
  file->read_at(0, header);
  if (std::string_view(header.data(), header.size()) != kHeader) throw file->damaged();
  return file;
}

File::~File() {
  if (temporary_) unlink(path_.c_str());
  if (descriptor_ >= 0) close(descriptor_);
}

uint64_t File::append(std::span<const char> bytes) {
  write_at(size_, bytes);
  size_ += bytes.size();
  return size_ - bytes.size();
}

void File::write_at(uint64_t offset, std::span<const char> bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) throw failure("write", path_, errno);
    done += std::max<ssize_t>(count, 0);
  }
}

void File::read_at(uint64_t offset, std::span<char> bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) throw damaged();
    if (count < 0 && errno != EINTR) throw failure("read", path_, errno);
    done += std::max<ssize_t>(count, 0);
  }
}

void File::publish(std::string path) {
  if (fdatasync(descriptor_) != 0) throw failure("write", path_, errno);
  if (rename(path_.c_str(), path.c_str()) != 0) throw failure("replace", path, errno);
  path_ = std::move(path);
  temporary_ = false;
}

void File::unlock() const { flock(descriptor_, LOCK_UN); }

Error File::damaged() const {
  return Error(SqlState::kDataCorrupted, "cache file \"{}\" is damaged", path_)
      .hint("Check the disk, and that nothing else writes to the cache directory.");
}

uint64_t checksum(std::span<const char> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace tenon::cache
