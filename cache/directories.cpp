#include "cache/directories.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <mutex>
#include <random>

#include "cache/file.h"

namespace tenon::cache {
namespace {

constexpr std::string_view kFilePrefix = "tenon-";
constexpr std::string_view kDirectoryPrefix = "tenon-cache-";

std::string temporary_root() {
  const char* named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

// The process id that follows `prefix` in a name.
std::optional<pid_t> maker_of(std::string_view name, std::string_view prefix) {
  pid_t maker = 0;
  const auto [end, status] = std::from_chars(name.begin() + prefix.size(), name.end(), maker);
  return status == std::errc() && maker > 0 && end != name.end() && *end == '-' ? std::optional(maker) : std::nullopt;
}

bool is_gone(pid_t process) { return kill(process, 0) != 0 && errno == ESRCH; }

// Holds a file or folder of this user, if no other process does.
class Claim {
 public:
  explicit Claim(const std::filesystem::path& path)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)),
        held_(descriptor_ >= 0 && fstat(descriptor_, &status_) == 0 && status_.st_uid == geteuid() &&
              flock(descriptor_, LOCK_EX | LOCK_NB) == 0) {}
  ~Claim() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  [[nodiscard]] bool is_directory() const { return held_ && S_ISDIR(status_.st_mode); }
  [[nodiscard]] bool is_empty_file() const { return held_ && S_ISREG(status_.st_mode) && status_.st_size == 0; }
  [[nodiscard]] bool is_cache_file() const {
    std::array<char, kFileMagic.size()> start{};
    return held_ && S_ISREG(status_.st_mode) && read(descriptor_, start.data(), start.size()) > 0 &&
           std::string_view(start.data(), start.size()) == kFileMagic;
  }

 private:
  int descriptor_;
  struct stat status_ {};
  bool held_;
};

}  // namespace

// A process id alone can repeat, in containers that share a directory or after a kill.
std::string process_tag() {
  static const uint32_t kRandom = std::random_device()();
  return fmt::format("{}{}-{:08x}", kFilePrefix, getpid(), kRandom);
}

std::shared_ptr<PrivateDirectory> PrivateDirectory::share() {
  static std::mutex mutex;
  static std::weak_ptr<PrivateDirectory> current;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<PrivateDirectory> directory = current.lock();
  // A sweep of $TMPDIR may have taken it, which must not fail every later statement too.
  if (!directory || access(directory->path_.c_str(), F_OK) != 0) {
    current = directory = std::make_shared<PrivateDirectory>();
  }
  return directory;
}

PrivateDirectory::PrivateDirectory()
    : path_(fmt::format("{}/{}{}-XXXXXX", temporary_root(), kDirectoryPrefix, getpid())) {
  if (mkdtemp(path_.data()) == nullptr) {
    throw system_error(fmt::format("create a cache directory in \"{}\"", temporary_root()), errno)
        .hint("Set cache_directory to a writable folder.");
  }
  lock_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  flock(lock_, LOCK_EX);
}

PrivateDirectory::~PrivateDirectory() {
  rmdir(path_.c_str());
  close(lock_);
}

std::vector<std::string> names_in(const std::filesystem::path& directory, std::string_view prefix) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (std::string_view(entry->d_name).starts_with(prefix)) names.emplace_back(entry->d_name);
  }
  return names;
}

bool remove_if_abandoned(const std::filesystem::path& path, const std::function<bool()>& is_unwanted) {
  const Claim claim(path);
  return claim.is_cache_file() && is_unwanted() && unlink(path.c_str()) == 0;
}

void remove_leftovers(const std::filesystem::path& directory, const Log& log) {
  for (const std::string& name : names_in(directory, kFilePrefix)) {
    const std::optional<pid_t> maker = maker_of(name, kFilePrefix);
    if (!maker || !(name.ends_with(".idx") || name.ends_with(".dat"))) continue;
    const std::filesystem::path path = directory / name;
    // For a moment a new file is empty and not yet locked.
    const Claim claim(path);
    if ((claim.is_cache_file() || (claim.is_empty_file() && is_gone(*maker))) && unlink(path.c_str()) == 0) {
      log.write(Tracing::kVerbose, fmt::format("removed cache file \"{}\" of an ended process", path.string()));
    }
  }
}

void remove_private_leftovers(const Log& log) {
  const std::filesystem::path root = temporary_root();
  for (const std::string& name : names_in(root, kDirectoryPrefix)) {
    const std::optional<pid_t> maker = maker_of(name, kDirectoryPrefix);
    const Claim claim(root / name);
    if (!maker || !claim.is_directory() || (names_in(root / name, kFilePrefix).empty() && !is_gone(*maker))) continue;
    remove_leftovers(root / name, log);
    rmdir((root / name).c_str());
  }
}

}  // namespace tenon::cache
