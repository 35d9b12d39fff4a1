#include "io/local_output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include "core/memory.h"
#include "core/random_id.h"
#include "io/file_label.h"
#include "io/output_file.h"
#include "io/protected_file.h"

namespace tenon {
namespace {

class LocalOutput final : public NewFile {
 public:
  LocalOutput(const std::filesystem::path& path, std::string shown);
  LocalOutput(const std::filesystem::path& path, OutputFile::Own own);
  ~LocalOutput() override;
  LocalOutput(const LocalOutput&) = delete;
  LocalOutput& operator=(const LocalOutput&) = delete;

  void append(std::string_view bytes) override;
  void commit(std::string_view label) override;

 private:
  void open_hidden(mode_t mode);
  void check(int error) const;

  std::filesystem::path path_;
  std::filesystem::path hidden_path_;  // empty when there is none
  std::string shown_;
  bool is_synced_ = true;
  int descriptor_ = -1;
  bool is_unnamed_ = false;
  uint64_t unsent_bytes_ = 0;
};

LocalOutput::LocalOutput(const std::filesystem::path& path, std::string shown) : path_(path), shown_(std::move(shown)) {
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

LocalOutput::LocalOutput(const std::filesystem::path& path, OutputFile::Own own)
    : path_(path),
      hidden_path_(fmt::format("{}.{}.tmp", path.native(), random_id())),
      shown_(path),
      is_synced_(own.is_synced) {
  open_hidden(0666);
}

void LocalOutput::open_hidden(mode_t mode) {
  // Where the file system allows it, the file has no name until it is whole, so that even a kill leaves nothing.
  descriptor_ = open((path_.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  is_unnamed_ = descriptor_ >= 0;
  if (!is_unnamed_) descriptor_ = open(hidden_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  check(descriptor_ < 0 ? errno : 0);
}

LocalOutput::~LocalOutput() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!hidden_path_.empty()) unlink(hidden_path_.c_str());
}

void LocalOutput::check(int error) const {
  if (error != 0) throw system_error(fmt::format("write file \"{}\"", shown_), error);
}

void LocalOutput::append(std::string_view bytes) {
  check(write_fully(descriptor_, bytes));
  // The disk works meanwhile, so that the commit has little to wait for.
  constexpr uint64_t kMostUnsentBytes = 8 * kMegabyte;
  if (!is_synced_ || (unsent_bytes_ += bytes.size()) < kMostUnsentBytes) return;
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
  unsent_bytes_ = 0;
}

void LocalOutput::commit(std::string_view label) {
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

}  // namespace

std::unique_ptr<NewFile> replace_local_file(const std::filesystem::path& path, const std::string& shown) {
  return std::make_unique<LocalOutput>(path, shown);
}

std::unique_ptr<NewFile> create_own_file(const std::filesystem::path& path, bool is_synced) {
  return std::make_unique<LocalOutput>(path, OutputFile::Own{is_synced});
}

}  // namespace tenon
