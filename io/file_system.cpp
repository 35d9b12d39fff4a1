#include "io/file_system.h"

#include <deque>

#include "core/memory.h"
#include "core/names.h"
#include "core/parse.h"
#include "io/input_file.h"

namespace tenon {

FileName FileSystem::make_readable(const FileName& name, const Caller& /*caller*/) const { return name; }

std::unique_ptr<NewFile> FileSystem::create(const std::string& /*path*/, const std::string& shown,
                                            bool /*with_folders*/) const {
  throw not_supported(fmt::format("writing to \"{}\"", shown)).hint("Write to this machine or to S3.");
}

void FileSystem::remove(const std::string& path) const { throw not_supported(fmt::format("removing \"{}\"", path)); }

Location Location::operator/(std::string_view name) const {
  return {system, fmt::format("{}{}{}", path, path.ends_with('/') || name.empty() ? "" : "/", name)};
}

bool Location::is_remote() const { return is_url(path); }

FileName Location::file(std::optional<FileStamp> stamp) const {
  return {.path = path, .shown = path, .system = system, .stamp = stamp};
}

std::string scheme_of(std::string_view path) {
  const std::string_view scheme = take_while(path, [](char c) { return is_letter(c) || is_digit(c) || c == '+'; });
  return path.starts_with("://") ? ascii_lower(scheme) : "";
}

std::string joined_path(std::string_view folder, std::string_view name) {
  if (is_url(name) || (name.starts_with('/') && !is_url(folder))) return std::string(name);
  while (take_char(name, '/')) {
  }
  return fmt::format("{}{}{}", folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

std::unique_ptr<Fetch> fetch_tail(const FileName& name) {
  if (!name.is_remote() || !name.stamp || name.is_read_once) return nullptr;
  const uint64_t bytes = std::min<uint64_t>(name.stamp->size, kFetchedTailBytes);
  return name.system->fetch(name, {name.stamp->size - bytes, bytes});
}

void read_whole_files(std::span<const FileName> names, const std::function<void(size_t, std::string)>& take) {
  constexpr size_t kMostAhead = 32;
  constexpr size_t kLargest = 1024 * kMegabyte;
  std::deque<std::unique_ptr<Fetch>> ahead;
  uint64_t bytes_ahead = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    while (i + ahead.size() < names.size() && ahead.size() < kMostAhead && bytes_ahead < MemoryBudget::limit() / 16) {
      const FileName& next = names[i + ahead.size()];
      if (next.is_remote() && !next.stamp) next.system->expect(next.path);
      bytes_ahead += ahead.emplace_back(fetch_tail(next)) ? ahead.back()->bytes() : 0;
    }
    const File file(names[i]);
    if (file.size() > kLargest)
      throw Error(SqlState::kProgramLimitExceeded, "file \"{}\" is larger than 1 GB", file.name());
    std::string bytes(file.size(), '\0');
    file.read(0, bytes);
    file.check_unchanged_since(file.stamp());
    bytes_ahead -= ahead.front() ? ahead.front()->bytes() : 0;
    ahead.pop_front();
    take(i, std::move(bytes));
  }
}

}  // namespace tenon
