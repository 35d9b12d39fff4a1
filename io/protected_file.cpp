#include "io/protected_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <mutex>
#include <vector>

#include "core/error.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

struct ProtectedFiles {
  std::mutex mutex;
  std::vector<const ProtectedFile*> files;
};

// Never destroyed, for a catalog may be closed as the process ends.
ProtectedFiles& protected_files() {
  static auto* const kFiles = new ProtectedFiles;
  return *kFiles;
}

// Unlike canonical(), this also follows a link to a file that does not exist yet.
fs::path without_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code failure;
  path = absolute(path, failure);
  for (int links = 0; links < kMostLinks && is_symlink(path, failure); ++links)
    path = path.parent_path() / read_symlink(path, failure);
  const fs::path resolved = weakly_canonical(path, failure);
  return failure ? path : resolved;
}

bool is_same_place(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return equivalent(a, b, ignored) ||
         (a.filename() == b.filename() && equivalent(a.parent_path(), b.parent_path(), ignored));
}

bool belongs_to(const fs::path& place, const fs::path& file) {
  return is_same_place(place, file) || std::ranges::any_of(kSideFileEndings, [&](const char* ending) {
           const fs::path side = file.native() + ending;
           return is_same_place(place, side) || is_same_place(place.parent_path(), side);
         });
}

// Empty if nothing in this process uses it.
std::string use_of(const fs::path& place) {
  ProtectedFiles& all = protected_files();
  const std::scoped_lock lock(all.mutex);
  for (const ProtectedFile* file : all.files) {
    if (belongs_to(place, file->path()) || belongs_to(place, without_links(file->path())))
      return std::string(file->what());
  }
  return "";
}

// Closing a file drops the process's SQLite locks on it, so this must not be asked of one that is in use.
bool holds_catalog(const fs::path& path) {
  constexpr size_t kApplicationIdOffset = 68;
  if (std::error_code ignored; !is_regular_file(path, ignored)) return false;
  std::string header(kApplicationIdOffset + 4, '\0');
  std::ifstream(path).read(header.data(), std::ssize(header));
  return header.starts_with("SQLite format 3") && header.ends_with("TNON");
}

bool is_part_of_catalog(const fs::path& place) {
  return holds_catalog(place) || std::ranges::any_of(kSideFileEndings, [&](std::string_view ending) {
           const auto is_side_file = [&](const std::string& name) {
             return name.ends_with(ending) && holds_catalog(name.substr(0, name.size() - ending.size()));
           };
           return is_side_file(place) || is_side_file(place.parent_path());
         });
}

Error refusal_to_write(std::string_view shown, std::string_view owner) {
  return Error(SqlState::kObjectInUse, "cannot write to \"{}\": it is part of {}", shown, owner)
      .hint("Name another file.");
}

}  // namespace

ProtectedFile::ProtectedFile(const fs::path& path, std::string_view what) : path_(absolute(path)), what_(what) {
  const std::scoped_lock lock(protected_files().mutex);
  protected_files().files.push_back(this);
}

ProtectedFile::~ProtectedFile() {
  const std::scoped_lock lock(protected_files().mutex);
  std::erase(protected_files().files, this);
}

void require_not_in_use(const fs::path& path, std::string_view shown) {
  if (const std::string use = use_of(without_links(path)); !use.empty()) throw refusal_to_write(shown, use);
}

void require_unprotected(const fs::path& path, std::string_view shown) {
  require_not_in_use(path, shown);
  if (is_part_of_catalog(without_links(path))) throw refusal_to_write(shown, "a catalog");
}

bool is_protected(const fs::path& path) {
  const fs::path place = without_links(path);
  return !use_of(place).empty() || is_part_of_catalog(place);
}

void create_private_file(const fs::path& path) {
  const int descriptor = open(without_links(path).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) close(descriptor);
}

}  // namespace tenon
