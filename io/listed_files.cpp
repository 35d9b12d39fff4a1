#include "io/listed_files.h"

#include <algorithm>

#include "core/interrupts.h"
#include "io/input_file.h"

namespace tenon {

ListedFiles::ListedFiles(std::string root) : root_(std::move(root)) {
  if (!root_.ends_with('/')) root_ += '/';
}

bool ListedFiles::add(std::string_view name, FileStamp stamp) {
  return files_.emplace(name, stamp).second || name.ends_with('/');
}

std::string ListedFiles::name_of(const std::string& path) const {
  return path.substr(std::min(path.size(), root_.size()));
}

std::optional<FolderEntry> ListedFiles::find(const std::string& path) const {
  const std::string name = name_of(path);
  if (const auto file = files_.find(name); file != files_.end() && !name.empty() && !name.ends_with('/'))
    return FolderEntry{.is_file = true, .stamp = file->second};
  const std::string start = joined_path(name, "");
  const auto first = files_.lower_bound(start);
  if (name.empty() || (first != files_.end() && first->first.starts_with(start))) return FolderEntry{.is_folder = true};
  return std::nullopt;
}

std::vector<FolderEntry> ListedFiles::list(const std::string& folder) const {
  const std::string start = joined_path(name_of(folder), "");
  std::vector<FolderEntry> entries;
  for (auto next = files_.lower_bound(start); next != files_.end() && next->first.starts_with(start);) {
    check_interrupts();
    const size_t slash = next->first.find('/', start.size());
    const bool is_file = slash == std::string::npos;
    const std::string name = next->first.substr(start.size(), slash - start.size());
    if (!is_file && name.empty())
      throw not_supported(fmt::format("the folder with an empty name in \"{}{}\"", root_, next->first));
    if (!name.empty())
      entries.push_back({name, is_file, !is_file, false, false, is_file ? std::optional(next->second) : std::nullopt});
    // The digit 0 comes right after the slash.
    next = is_file ? std::next(next) : files_.lower_bound(start + name + '0');
  }
  std::ranges::stable_sort(entries, {}, &FolderEntry::name);
  return entries;
}

std::unique_ptr<OpenFile> ListedFiles::open(const FileName& name) const {
  const FileName copied = make_readable(name, {});
  TENON_CHECK(copied.copy != nullptr);
  return local_files()->open(copied);
}

}  // namespace tenon
