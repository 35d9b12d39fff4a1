#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include "core/interrupts.h"
#include "core/memory.h"
#include "core/random_id.h"
#include "io/compression.h"
#include "io/file_label.h"
#include "io/protected_file.h"

namespace tenon {
namespace {

constexpr size_t kBufferBytes = 512 * kKilobyte;

}  // namespace

int write_fully(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno;
    bytes.remove_prefix(count);
  }
  return 0;
}

void sync_folder(const std::filesystem::path& folder) {
  // Some file systems cannot sync a folder, and a folder can be writable without being readable.
  const int descriptor = open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  const int error = fsync(descriptor) != 0 ? errno : 0;
  close(descriptor);
  if (error == EIO || error == ENOSPC)
    throw system_error(fmt::format("sync the folder \"{}\"", folder.native()), error);
}

OutputFile::OutputFile(const std::filesystem::path& path, std::string shown, Packing packing)
    : path_(path), shown_(std::move(shown)), packing_(packing) {
  require_unprotected(path, shown_);
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    check(descriptor_ < 0 ? errno : 0);
    return;
  }
  if (exists) {
    // A link stays a link, and a rename must not get round a file's protection.
    path_ = std::filesystem::canonical(path);
    check(access(path_.c_str(), W_OK) != 0 ? errno : 0);
  }
  hidden_path_ = path_.parent_path() / fmt::format(".tenon-{}-{:x}.tmp", getpid(), std::random_device()());
  open_hidden(exists ? 0600 : 0666);
  if (exists) fchmod(descriptor_, old.st_mode & 0777);
}

OutputFile::OutputFile(const std::filesystem::path& path, Own own)
    : path_(path),
      hidden_path_(fmt::format("{}.{}.tmp", path.native(), random_id())),
      shown_(path),
      is_synced_(own.is_synced) {
  open_hidden(0666);
}

void OutputFile::open_hidden(mode_t mode) {
  // Where the file system allows it, the file has no name until it is whole, so that even a kill leaves nothing.
  descriptor_ = open((path_.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  is_unnamed_ = descriptor_ >= 0;
  if (!is_unnamed_) descriptor_ = open(hidden_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  check(descriptor_ < 0 ? errno : 0);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!hidden_path_.empty()) unlink(hidden_path_.c_str());
}

void OutputFile::check(int error) const {
  if (error != 0) throw system_error(fmt::format("write file \"{}\"", shown_), error);
}

void OutputFile::append(std::string_view bytes) {
  while (buffer_.size() + bytes.size() >= kBufferBytes) {
    const size_t room = kBufferBytes - buffer_.size();
    buffer_ += bytes.substr(0, room);
    bytes.remove_prefix(room);
    flush();
  }
  buffer_ += bytes;
}

void OutputFile::flush() {
  if (packing_ == Packing::kNone) {
    check(write_fully(descriptor_, buffer_));
  } else {
    // Both formats allow a file to be several packed pieces, end to end.
    check(write_fully(descriptor_, compress(packing_ == Packing::kGzip ? Codec::kGzip : Codec::kZstd, buffer_)));
  }
  // The disk works meanwhile, so that the commit has little to wait for.
  constexpr uint64_t kUnsentBytes = 8 * kMegabyte;
  if (is_synced_ && flushed_ / kUnsentBytes != size() / kUnsentBytes)
    sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
  flushed_ += buffer_.size();
  buffer_.clear();
}

void OutputFile::commit(std::string_view label) {
  finish_regardless();
  flush();
  if (!hidden_path_.empty() && !label.empty()) set_label(descriptor_, label);
  if (!hidden_path_.empty() && is_synced_) check(fdatasync(descriptor_) != 0 ? errno : 0);
  if (is_unnamed_) {
    const std::string open_path = fmt::format("/proc/self/fd/{}", descriptor_);
    check(linkat(AT_FDCWD, open_path.c_str(), AT_FDCWD, hidden_path_.c_str(), AT_SYMLINK_FOLLOW) != 0 ? errno : 0);
  }
  check(close(std::exchange(descriptor_, -1)) != 0 ? errno : 0);
  if (hidden_path_.empty()) return;
  check(rename(hidden_path_.c_str(), path_.c_str()) != 0 ? errno : 0);
  hidden_path_.clear();
  if (is_synced_) sync_folder(path_.parent_path());
}

}  // namespace tenon
