#include "connectors/files/file_list.h"

#include <fnmatch.h>

#include <charconv>

#include <algorithm>
#include "connectors/files/format.h"
#include "connectors/files/plain_copy.h"
#include "core/names.h"

namespace tenon::connectors::files {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFiles = 100'000;

bool is_pattern(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const bool is_code = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2;
    decoded += is_code ? static_cast<char>(byte) : text[i];
    if (is_code) i += 2;
  }
  return decoded;
}

class Search {
 public:
  Search(const fs::path& folder, bool takes_any_name) : folder_(folder), takes_any_name_(takes_any_name) {}

  // `parts` are what is left of the path below `at`.
  void match(const fs::path& at, std::span<const std::string> parts) {
    std::error_code ignored;
    const fs::file_status status = fs::status(folder_ / at, ignored);
    if (parts.empty() && is_regular_file(status)) return add(at);
    if (!is_directory(status)) return;
    if (parts.empty()) return add_all_below(at);
    if (!is_pattern(parts[0])) return match(at / parts[0], parts.subspan(1));
    const bool any_depth = parts[0] == "**";
    if (any_depth) match(at, parts.subspan(1));
    if (any_depth && parts.size() == 1) return;
    for (const fs::directory_entry& entry : visible_entries(folder_ / at)) {
      const fs::path name = entry.path().filename();
      if (any_depth ? !entry.is_symlink() : fnmatch(parts[0].c_str(), name.c_str(), 0) == 0) {
        match(at / name, any_depth ? parts : parts.subspan(1));
      }
    }
  }

  std::vector<fs::path> take() {
    std::sort(found_.begin(), found_.end());
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
    return std::move(found_);
  }

 private:
  void add(const fs::path& file) {
    found_.push_back(file);
    if (found_.size() > kMostFiles) {
      throw Error(SqlState::kProgramLimitExceeded, "a table cannot have more than {} files", kMostFiles);
    }
  }

  void add_all_below(const fs::path& at) {
    for (const fs::directory_entry& entry : visible_entries(folder_ / at)) {
      const fs::path path = at / entry.path().filename();
      if (entry.is_directory() && !entry.is_symlink()) add_all_below(path);
      if (entry.is_regular_file() && (format_by_extension(path) || (takes_any_name_ && !path.has_extension())))
        add(path);
    }
  }

  const fs::path& folder_;
  bool takes_any_name_;
  std::vector<fs::path> found_;
};

Error missing_file(const fs::path& path, const std::string& shown, int number) {
  Error missing = system_error(fmt::format("open file \"{}\"", shown), number)
                      .detail("Its full path is \"{}\".", path.lexically_normal().native());
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(path.parent_path(), ignored))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  const auto nearest = nearest_name(path.filename().native(), names);
  return nearest ? std::move(missing).hint("Perhaps you meant \"{}\".", *nearest) : missing;
}

}  // namespace

std::vector<fs::directory_entry> visible_entries(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    // ~$ starts the lock file of an open workbook.
    const bool is_own = name.starts_with('_') && !format_by_extension(name) && name.find('=') == std::string::npos;
    if (!name.starts_with('.') && !name.starts_with("~$") && !is_own) entries.push_back(entry);
  }
  if (error) throw system_error(fmt::format("read folder \"{}\"", folder.native()), error.value());
  std::sort(entries.begin(), entries.end());
  return entries;
}

FileList find_files(const fs::path& folder, const std::string& given, const Options& options) {
  const fs::path base = absolute(folder / ".").parent_path();
  const fs::path path = base / given;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (names_standard_input(given) || (exists(status) && !is_directory(status))) {
    return {{{{path, given}}}, names_standard_input(given) || !is_regular_file(status)};
  }
  if (!exists(status) && !is_pattern(given)) throw missing_file(path, given, error.value());

  fs::path start;
  std::vector<std::string> parts;
  for (const fs::path& part : fs::path(given)) {
    if (parts.empty() && (exists(status) || !is_pattern(part.native()))) {
      start /= part;
    } else if (!part.empty()) {
      parts.push_back(part);
    }
  }
  Search search(base, options.contains("format"));
  search.match(start, parts);
  FileList list{.is_many = true};
  for (const fs::path& shown : search.take()) {
    FoundFile& file = list.files.emplace_back(FoundFile{{base / shown, shown}});
    for (const fs::path& part : shown.parent_path().lexically_relative(start.empty() ? "." : start)) {
      const std::string& text = part.native();
      const size_t equals = text.find('=');
      if (equals == std::string::npos || equals == 0) continue;
      const std::string value = percent_decoded(text.substr(equals + 1));
      const bool is_null = value.empty() || value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL";
      file.partition.emplace_back(percent_decoded(text.substr(0, equals)),
                                  is_null ? std::nullopt : std::optional(value));
    }
  }
  if (!list.files.empty()) return list;
  throw Error(SqlState::kUndefinedFile, "no file of a known format matches \"{}\"", given)
      .detail("The search started in \"{}\".", (base / start).lexically_normal().native());
}

}  // namespace tenon::connectors::files
