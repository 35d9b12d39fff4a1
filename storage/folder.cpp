#include "storage/folder.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/names.h"
#include "core/parse.h"
#include "core/random_id.h"
#include "io/output_file.h"
#include "io/protected_file.h"
#include "storage/byte_lock.h"

namespace tenon::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMarkerStart = "writer-";
constexpr std::string_view kFileEnding = ".parquet";

}  // namespace

Folder::Folder(const fs::path& catalog) : catalog_(catalog), path_(catalog.native() + kTablesEnding) {}

void Folder::adopt(const fs::path& file) const {
  struct stat catalog {};
  if (stat(catalog_.c_str(), &catalog) != 0) return;
  // Only root can give a file away, but anyone can give it to a group of theirs.
  static_cast<void>(chown(file.c_str(), geteuid() == 0 ? catalog.st_uid : -1, catalog.st_gid) == 0);
  const mode_t mode = catalog.st_mode & 0666;
  chmod(file.c_str(), file == path_ ? mode | (mode & 0444) >> 2 : mode);
}

Descriptor Folder::open_shared(const std::string& name) const {
  const fs::path file = path_ / name;
  if (Descriptor known(open(file.c_str(), O_RDWR | O_CLOEXEC)); known) return known;
  if (mkdir(path_.c_str(), S_IRWXU) == 0) {
    adopt(path_);
  } else if (errno != EEXIST) {
    throw system_error(fmt::format("create the folder \"{}\"", path_.native()), errno);
  }
  if (name == kLocks) sync_folder(path_.parent_path());
  Descriptor made(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!made) throw system_error(fmt::format("open file \"{}\"", file.native()), errno);
  adopt(file);
  return made;
}

// Where the file cannot be opened, no writer has been at work since the folder was copied, or its files cannot be read.
Descriptor Folder::pin(uint64_t commit) const {
  Descriptor locks(open((path_ / kLocks).c_str(), O_RDONLY | O_CLOEXEC));
  const int64_t byte = ByteLock::kPins + static_cast<int64_t>(commit);
  if (locks) static_cast<void>(ByteLock{byte, byte + 1}.try_take(locks));
  return locks;
}

bool Folder::is_pinned_before(uint64_t commit) const {
  return ByteLock{ByteLock::kPins, ByteLock::kPins + static_cast<int64_t>(commit), true}.is_barred(open_locks());
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> all;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(path_, ignored)) all.push_back(file.filename());
  std::ranges::sort(all);
  return all;
}

void Folder::remove_starting_with(const std::vector<std::string>& starts) const {
  const std::vector<std::string> all = starts.empty() ? starts : names();
  for (const std::string& start : starts) {
    const auto first = std::ranges::lower_bound(all, start);
    // The table's own file goes last, as the others are found by it.
    auto end = std::find_if(first, all.end(), [&](const std::string& name) { return !name.starts_with(start); });
    while (end != first) unlink((path_ / *--end).c_str());
  }
}

void Folder::remove_leftovers(const std::function<bool(const std::string&)>& is_listed) const {
  for (const std::string& name : names()) {
    if (!name.starts_with(kMarkerStart) || name.find('.') != std::string::npos) continue;
    const Descriptor marker(open((path_ / name).c_str(), O_RDONLY | O_CLOEXEC));
    if (!marker || flock(marker.get(), LOCK_EX | LOCK_NB) != 0) continue;
    const std::string token = fmt::format("-{}-", name.substr(kMarkerStart.size()));
    for (const std::string& file : names()) {
      if (file.find(token) == std::string::npos) continue;
      if (file.ends_with(".tmp") || !is_listed(file.substr(0, file.find(kFileEnding) + kFileEnding.size())))
        unlink((path_ / file).c_str());
    }
    unlink((path_ / name).c_str());
  }
}

Draft::Draft(std::shared_ptr<const Folder> folder)
    : folder_(std::move(folder)),
      token_(fmt::format("{:016x}", random_id())),
      marker_path_(folder_->path() / (std::string(kMarkerStart) + token_)) {
  static_cast<void>(folder_->open_locks());
  marker_ = folder_->open_shared(marker_path_.filename());
  while (flock(marker_.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw system_error(fmt::format("lock file \"{}\"", marker_path_.native()), errno);
  }
}

Draft::~Draft() {
  if (!is_in_doubt_) unlink(marker_path_.c_str());
}

std::string Draft::new_file_name(std::string_view table) {
  constexpr size_t kLongestStem = 40;
  std::string stem(table.substr(0, kLongestStem));
  std::ranges::replace_if(
      stem, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  return fmt::format("{}-{}-{}{}", stem, token_, ++file_count_, kFileEnding);
}

}  // namespace tenon::storage
