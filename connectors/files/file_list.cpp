#include "connectors/files/file_list.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "core/interrupts.h"
#include "core/names.h"
#include "formats/registry.h"
#include "io/plain_copy.h"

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

// The folder of such a table also holds the files of rows that have been deleted.
void refuse_table_format(const fs::path& folder, const fs::path& shown) {
  std::error_code ignored;
  const auto is_icebergs = [](const fs::directory_entry& entry) {
    return entry.path().native().ends_with(".metadata.json");
  };
  const std::string_view format = is_directory(folder / "_delta_log", ignored) ? "Delta Lake"
                                  : is_directory(folder / ".hoodie", ignored)  ? "Hudi"
                                  : std::any_of(fs::directory_iterator(folder / "metadata", ignored), {}, is_icebergs)
                                      ? "Iceberg"
                                      : "";
  if (format.empty()) return;
  throw not_supported(fmt::format("the {} table in folder \"{}\"", format, shown.empty() ? "." : shown.native()))
      .hint("Its files may hold deleted rows. Export the table, or read it through Trino.");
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
    refuse_table_format(folder_ / at, at);
    const bool any_depth = parts[0] == "**";
    if (any_depth) match(at, parts.subspan(1));
    if (any_depth && parts.size() == 1) return;
    for (const FolderEntry& entry : visible_entries(folder_ / at)) {
      if (any_depth ? entry.is_link : fnmatch(parts[0].c_str(), entry.name.c_str(), 0) != 0) continue;
      if (entry.is_folder) match(at / entry.name, any_depth ? parts : parts.subspan(1));
      if (entry.is_file && parts.size() == 1) add(at / entry.name);
    }
  }

  std::vector<FoundFile> take() {
    // A folder's files stay together.
    const auto rank = [](char c) { return c == '/' ? uint8_t{0} : static_cast<uint8_t>(c); };
    std::ranges::sort(found_, [&](const FoundFile& a, const FoundFile& b) {
      return std::ranges::lexicographical_compare(a.shown, b.shown, {}, rank, rank);
    });
    found_.erase(std::ranges::unique(found_, {}, &FoundFile::shown).begin(), found_.end());
    found_.shrink_to_fit();
    return std::move(found_);
  }

 private:
  void add(const fs::path& file) {
    check_interrupts();
    found_.push_back({file, FileStamp::of(folder_ / file)});
    if (found_.size() > kMostFiles) {
      throw Error(SqlState::kProgramLimitExceeded, "a table cannot have more than {} files", kMostFiles);
    }
  }

  void add_all_below(const fs::path& at) {
    refuse_table_format(folder_ / at, at);
    for (const FolderEntry& entry : visible_entries(folder_ / at)) {
      const fs::path path = at / entry.name;
      if (entry.is_folder && !entry.is_link) add_all_below(path);
      if (entry.is_file && (format_by_extension(path) || (takes_any_name_ && !path.has_extension()))) add(path);
    }
  }

  const fs::path& folder_;
  bool takes_any_name_;
  std::vector<FoundFile> found_;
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

Partition FileList::partition_of(const FoundFile& file) const {
  Partition partition;
  std::string_view rest = std::string_view(file.shown).substr(is_many ? fixed_bytes : file.shown.size());
  for (size_t slash = rest.find('/'); slash != std::string_view::npos; slash = rest.find('/')) {
    const std::string_view folder = rest.substr(0, slash);
    rest.remove_prefix(slash + 1);
    const size_t equals = folder.find('=');
    if (equals == std::string_view::npos || equals == 0) continue;
    const std::string value = percent_decoded(folder.substr(equals + 1));
    const bool is_null = value.empty() || value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL";
    partition.emplace_back(percent_decoded(folder.substr(0, equals)), is_null ? std::nullopt : std::optional(value));
  }
  return partition;
}

std::vector<FolderEntry> visible_entries(const fs::path& folder) {
  std::error_code error;
  std::error_code ignored;
  std::vector<FolderEntry> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    check_interrupts();
    const std::string name = entry.path().filename();
    // ~$ starts the lock file of an open workbook.
    const bool is_own = name.starts_with('_') && !format_by_extension(name) && name.find('=') == std::string::npos;
    if (name.starts_with('.') || name.starts_with("~$") || is_own) continue;
    entries.push_back({name, entry.is_regular_file(ignored), entry.is_directory(ignored), entry.is_symlink(ignored)});
  }
  if (error) throw system_error(fmt::format("read folder \"{}\"", folder.native()), error.value());
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

FileList find_files(const fs::path& folder, const std::string& given, const Options& options) {
  const fs::path base = absolute(folder / ".").parent_path();
  const fs::path path = base / given;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (names_standard_input(given) || (exists(status) && !is_directory(status))) {
    return {.base = base,
            .files = {{given, FileStamp::of(path)}},
            .is_stream = names_standard_input(given) || !is_regular_file(status)};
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
  FileList list{.base = base, .files = search.take(), .fixed_bytes = start.native().size(), .is_many = true};
  if (!list.files.empty()) return list;
  throw Error(SqlState::kUndefinedFile, "no file of a known format matches \"{}\"", given)
      .detail("The search started in \"{}\".", (base / start).lexically_normal().native());
}

}  // namespace tenon::connectors::files
