#include "cache/spill_area.h"

#include <unistd.h>

#include <algorithm>
#include <set>

namespace tenon::cache {
namespace {

std::atomic<size_t> process_disk_bytes = 0;

struct LiveAreas {
  std::mutex mutex;
  std::set<const SpillArea*> areas;
};

LiveAreas& live() {
  static auto* const kLive = new LiveAreas;  // never destroyed: workers may outlive main
  return *kLive;
}

}  // namespace

std::vector<std::filesystem::path> resolve_directories(std::string_view list,
                                                       const std::filesystem::path& working_directory) {
  std::vector<std::filesystem::path> directories;
  for (const std::string& name : expand_directory_list(list)) directories.push_back(working_directory / name);
  return directories;
}

SpillArea::Options SpillArea::Options::from(const Settings& settings, const std::filesystem::path& working_directory) {
  return {.directories = resolve_directories(settings.cache_directory, working_directory),
          .max_disk_bytes = settings.max_cache_disk,
          .max_file_rows = settings.max_buffer_rows,
          .log = {settings.tracing}};
}

SpillArea::SpillArea(Options options) : options_(std::move(options)), full_(options_.directories.size()) {
  const std::scoped_lock lock(live().mutex);
  live().areas.insert(this);
}

SpillArea::~SpillArea() {
  const std::scoped_lock lock(live().mutex);
  live().areas.erase(this);
}

void SpillArea::for_each_live(const std::function<void(const SpillArea&)>& visit) {
  const std::scoped_lock lock(live().mutex);
  for (const SpillArea* area : live().areas) visit(*area);
}

void SpillArea::check_directories() const {
  for (const std::filesystem::path& directory : options_.directories) {
    if (access((directory / "").c_str(), W_OK | X_OK) != 0) {
      throw system_error(fmt::format("use cache directory \"{}\"", directory.string()), errno)
          .hint("Create it, or name a writable folder.");
    }
  }
}

SpillArea::Place SpillArea::next_place() {
  const std::scoped_lock lock(mutex_);
  // A hint can name a directory that no start of the program has looked at.
  if (place_count_ == 0) {
    for (const std::filesystem::path& directory : options_.directories) remove_leftovers(directory, options_.log);
  }
  Place place;
  if (full_.empty()) place.private_directory = PrivateDirectory::share();
  while (!full_.empty() && full_[place.directory = place_count_ % full_.size()]) ++place_count_;
  const std::string query = options_.query > 0 ? fmt::format("q{}-", options_.query) : "";
  place.stem = (full_.empty() ? place.private_directory->path() : options_.directories[place.directory]) /
               fmt::format("{}-{}{}-{}", process_tag(), query, options_.name, place_count_++);
  return place;
}

bool SpillArea::give_up_directory(const Place& place) {
  const std::scoped_lock lock(mutex_);
  if (full_.empty() || (!full_[place.directory] && std::count(full_.begin(), full_.end(), false) == 1)) return false;
  full_[place.directory] = true;
  return true;
}

std::unique_ptr<File> SpillArea::create_file(const Place& place, std::string_view extension) {
  std::unique_ptr<File> file = File::create(place.stem + std::string(extension));
  ++file_count_;
  const std::string query = options_.query > 0 ? fmt::format(" of query {}", options_.query) : "";
  options_.log.write(Tracing::kVerbose, fmt::format("{}{} uses cache file \"{}\"", options_.name, query, file->path()));
  return file;
}

void SpillArea::take_disk(size_t bytes) {
  const size_t total = process_disk_bytes += bytes;
  if (const std::optional<size_t> cap = options_.max_disk_bytes; cap && total > *cap) {
    process_disk_bytes -= bytes;
    throw Error(SqlState::kDiskFull, "cache files would exceed max_cache_disk ({})", format_size(*cap))
        .hint("Raise max_cache_disk or memory_limit.");
  }
  disk_bytes_ += bytes;
  spilled_bytes_ += bytes;
}

void SpillArea::give_back_disk(size_t bytes) {
  process_disk_bytes -= bytes;
  disk_bytes_ -= bytes;
}

void SpillArea::add_sizes(const Sizes& more) {
  const std::scoped_lock lock(mutex_);
  sizes_ = {sizes_.index_bytes + more.index_bytes, sizes_.data_bytes + more.data_bytes,
            sizes_.room_bytes + std::max(more.room_bytes, more.index_bytes + more.data_bytes)};
}

void SpillArea::raise_sizes(const Sizes& held) {
  const std::scoped_lock lock(mutex_);
  sizes_ = {std::max(sizes_.index_bytes, held.index_bytes), std::max(sizes_.data_bytes, held.data_bytes),
            std::max({sizes_.room_bytes, held.room_bytes, held.index_bytes + held.data_bytes})};
}

void SpillArea::set_sizes(const Sizes& sizes) {
  const std::scoped_lock lock(mutex_);
  sizes_ = sizes;
}

SpillArea::Sizes SpillArea::sizes() const {
  const std::scoped_lock lock(mutex_);
  return sizes_;
}

}  // namespace tenon::cache
