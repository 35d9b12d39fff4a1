#include "cache/persistent_cache.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "cache/record.h"

namespace tenon::cache {
namespace {

constexpr std::string_view kDataFiles = "data_files";
constexpr std::string_view kFormat = "format";
constexpr std::string_view kFormatVersion = "1";
constexpr size_t kLongestName = 128;

// A section is its length and its checksum, and then its bytes.
using SectionHead = std::array<uint64_t, 2>;

void write_section(File& file, std::string_view bytes) {
  const SectionHead head{bytes.size(), checksum(bytes)};
  file.append({reinterpret_cast<const char*>(head.data()), sizeof(head)});
  file.append(bytes);
}

std::string read_section(const File& file, uint64_t offset) {
  SectionHead head{};
  file.read_at(offset, {reinterpret_cast<char*>(head.data()), sizeof(head)});
  if (head[0] > file.size()) throw file.damaged();
  std::string bytes(head[0], '\0');
  file.read_at(offset + sizeof(head), bytes);
  if (checksum(bytes) != head[1]) throw file.damaged();
  return bytes;
}

bool is_name(std::string_view name) {
  const auto is_allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-';
  };
  // Temporary files start with tenon-.
  return !name.empty() && name.size() <= kLongestName && !name.starts_with("tenon-") &&
         std::all_of(name.begin(), name.end(), is_allowed);
}

}  // namespace

void PersistentCache::check_name(std::string_view name) {
  if (is_name(name)) return;
  throw Error(SqlState::kInvalidParameterValue, "\"{}\" cannot name a persistent Lookup", name)
      .hint("Use up to {} letters, digits, _ and -, and do not start with tenon-.", kLongestName);
}

std::vector<std::string> PersistentCache::list(const std::filesystem::path& directory) {
  std::vector<std::string> names;
  for (const std::filesystem::path file : names_in(directory, "")) {
    if (file.extension() == ".idx" && is_name(file.stem().native())) names.push_back(file.stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

bool PersistentCache::open() {
  properties_.clear();
  index_file_ = File::open(index_path());
  if (!index_file_) return false;
  const std::string record = read_section(*index_file_, File::kHeaderRoom);
  index_offset_ = File::kHeaderRoom + sizeof(SectionHead) + record.size();
  const std::vector<std::string> fields = read_record(record);
  for (size_t i = 0; i + 1 < fields.size(); i += 2) properties_[fields[i]] = fields[i + 1];
  if (property(kFormat) != kFormatVersion) {
    throw Error(SqlState::kObjectNotInPrerequisiteState,
                "cache file \"{}\" has format {}, from a later version of Tenon", index_file_->path(),
                property(kFormat))
        .hint("Upgrade Tenon, or give the Lookup another name.");
  }
  return true;
}

std::string PersistentCache::property(std::string_view name) const {
  const auto found = properties_.find(name);
  return found != properties_.end() ? found->second : "";
}

std::string PersistentCache::read_index() const { return read_section(*index_file_, index_offset_); }

std::vector<std::unique_ptr<File>> PersistentCache::open_data() const {
  std::vector<std::unique_ptr<File>> files;
  const std::vector<std::string> fields = read_record(property(kDataFiles));
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    const std::unique_ptr<File>& file = files.emplace_back(File::open(directory_ / fields[i]));
    if (!file) throw index_file_->damaged();
    if (std::to_string(file->size()) != fields[i + 1]) throw file->damaged();
  }
  return files;
}

uint64_t PersistentCache::file_bytes() const {
  uint64_t bytes = index_file_->size();
  for (const std::unique_ptr<File>& file : open_data()) bytes += file->size();
  return bytes;
}

void PersistentCache::replace(SpillArea& area, Properties properties, std::string_view index,
                              std::span<const std::unique_ptr<File>> data) {
  std::random_device random;
  const std::string generation = fmt::format("{}.{:08x}{:08x}", name_, random(), random());
  std::vector<std::string> listed;
  for (const std::unique_ptr<File>& file : data) {
    listed.push_back(fmt::format("{}-{}.dat", generation, listed.size() / 2));
    listed.push_back(std::to_string(file->size()));
  }
  properties.emplace(kDataFiles, make_record(listed));
  properties.emplace(kFormat, kFormatVersion);
  std::string record;
  for (const auto& [name, value] : properties) record += make_record({name, value});

  const std::unique_ptr<File> file = area.create_file(area.next_place(), ".idx");
  write_section(*file, record);
  write_section(*file, index);
  // Their locks keep the data files from being taken for leftovers until the index file lists them.
  const auto release = [&] {
    for (const std::unique_ptr<File>& each : data) each->unlock();
    remove_unlisted_data();
  };
  try {
    for (size_t i = 0; i < data.size(); ++i) data[i]->publish(directory_ / listed[2 * i]);
    file->publish(index_path());
  } catch (const Error&) {
    release();
    throw;
  }
  release();
}

bool PersistentCache::drop() const {
  const bool found = unlink(index_path().c_str()) == 0;
  if (!found && errno != ENOENT)
    throw system_error(fmt::format("remove cache file \"{}\"", index_path().string()), errno);
  remove_unlisted_data();
  return found;
}

void PersistentCache::remove_unlisted_data() const {
  for (const std::string& file : names_in(directory_, name_ + ".")) {
    if (!file.ends_with(".dat")) continue;
    const auto is_unlisted = [&] {
      try {
        PersistentCache current(directory_, name_);
        const std::vector<std::string> listed = read_record(current.open() ? current.property(kDataFiles) : "");
        return std::find(listed.begin(), listed.end(), file) == listed.end();
      } catch (const Error&) {
        return false;  // an index file that cannot be read now may list it
      }
    };
    remove_if_abandoned(directory_ / file, is_unlisted);
  }
}

void clean_directory(const std::filesystem::path& directory, const Log& log) {
  remove_leftovers(directory, log);
  for (const std::string& file : names_in(directory, "")) {
    const std::string name = file.substr(0, file.find('.'));
    if (file.ends_with("-0.dat") && is_name(name)) PersistentCache(directory, name).remove_unlisted_data();
  }
}

}  // namespace tenon::cache
