#include "connectors/files/file_list.h"

#include <fnmatch.h>

#include <algorithm>

#include "connectors/files/locations.h"
#include "core/interrupts.h"
#include "core/names.h"
#include "core/statement_context.h"
#include "formats/registry.h"
#include "io/http/url.h"
#include "io/plain_copy.h"

namespace tenon::connectors::files {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFiles = 100'000;

bool is_hidden(const FolderEntry& entry) {
  const std::string& name = entry.name;
  const bool is_own = name.starts_with('_') && !format_by_extension(name) && name.find('=') == std::string::npos;
  // ~$ starts the lock file of an open workbook.
  return name.starts_with('.') || name.starts_with("~$") || is_own;
}

// The folder of such a table also holds the files of rows that have been deleted.
void refuse_table_format(const Location& folder, const std::string& shown) {
  const TableFormat format = table_format_of(folder);
  if (format == TableFormat::kNone) return;
  const std::string_view name = format == TableFormat::kDelta     ? "Delta Lake"
                                : format == TableFormat::kIceberg ? "Iceberg"
                                                                  : "Hudi";
  if (format == TableFormat::kHudi) {
    throw not_supported(fmt::format("the {} table in folder \"{}\"", name, shown.empty() ? "." : shown))
        .hint("Its files may hold deleted rows. Export the table, or read it through Trino.");
  }
  throw not_supported(
      fmt::format("reading the {} table in folder \"{}\" as plain files", name, shown.empty() ? "." : shown))
      .hint("Its files may hold deleted rows. Name that folder alone, with no pattern.");
}

// A path may also start among a table's files, in a partition or in Iceberg's folder of data.
void refuse_table_above(Location place) {
  for (std::string& path = place.path;;) {
    path.erase(path.find_last_not_of('/') + 1);
    const size_t slash = path.rfind('/');
    if (slash == std::string::npos || slash == 0 || path[slash - 1] == '/') return;
    if (path.find('=', slash) == std::string::npos && !path.ends_with("/data")) return;
    path.erase(slash);
    refuse_table_format(place, path);
  }
}

class Search {
 public:
  Search(Location base, bool takes_any_name) : base_(std::move(base)), takes_any_name_(takes_any_name) {}

  void start(const std::string& at, std::span<const std::string> parts) {
    if (!scheme_of(place_of(at).path).starts_with("http")) refuse_table_above(place_of(at));
    // One listing of all that lies in a bucket's folder is quicker than one for each folder within.
    if (parts.size() != 1 || parts[0] == "**") base_.system = base_.system->listed_below(place_of(at).path);
    match(at, parts);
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
  [[nodiscard]] Location place_of(const std::string& at) const { return {base_.system, joined_path(base_.path, at)}; }

  std::vector<FolderEntry> entries_of(const std::string& at) const {
    std::vector<FolderEntry> entries = place_of(at).list();
    const auto may_mark_table = [](const FolderEntry& entry) {
      return entry.name == "_delta_log" || entry.name == ".hoodie" || entry.name == "metadata";
    };
    if (std::ranges::any_of(entries, may_mark_table)) refuse_table_format(place_of(at), at);
    std::erase_if(entries, is_hidden);
    return entries;
  }

  // `parts` are what is left of the path below the folder `at`.
  void match(const std::string& at, std::span<const std::string> parts) {
    if (parts.empty()) return add_all_below(at);
    if (!is_pattern(parts[0])) {
      const std::string next = joined_path(at, parts[0]);
      if (const std::optional<FolderEntry> entry = place_of(next).find()) enter(next, *entry, parts.subspan(1));
      return;
    }
    const bool any_depth = parts[0] == "**";
    if (any_depth) match(at, parts.subspan(1));
    if (any_depth && parts.size() == 1) return;
    for (const FolderEntry& entry : entries_of(at)) {
      if (any_depth ? entry.is_link : fnmatch(parts[0].c_str(), entry.name.c_str(), 0) != 0) continue;
      enter(joined_path(at, entry.name), entry, any_depth ? parts : parts.subspan(1));
    }
  }

  void enter(const std::string& path, const FolderEntry& entry, std::span<const std::string> parts) {
    if (entry.is_folder) match(path, parts);
    if (entry.is_file && parts.empty()) add(path, entry);
  }

  void add(const std::string& file, const FolderEntry& entry) {
    check_interrupts();
    found_.push_back({file, entry.stamp ? *entry.stamp : FileStamp::of(place_of(file).path)});
    if (found_.size() > kMostFiles) {
      throw Error(SqlState::kProgramLimitExceeded, "a table cannot have more than {} files", kMostFiles);
    }
  }

  void add_all_below(const std::string& at) {
    for (const FolderEntry& entry : entries_of(at)) {
      const fs::path path = joined_path(at, entry.name);
      if (entry.is_folder && !entry.is_link) add_all_below(path);
      if (entry.is_file && (format_by_extension(path) || (takes_any_name_ && !path.has_extension()))) add(path, entry);
    }
  }

  Location base_;
  bool takes_any_name_;
  std::vector<FoundFile> found_;
};

std::string shown_in_full(const std::string& path) {
  return is_url(path) ? path : fs::path(path).lexically_normal().native();
}

Error missing_file(const FoundPath& path) {
  const std::string& full = path.place.path;
  Error missing = system_error(fmt::format("open file \"{}\"", path.given), ENOENT);
  if (full != path.given || !is_url(full))
    missing = std::move(missing).detail("Its full path is \"{}\".", shown_in_full(full));
  std::vector<std::string> names;
  try {
    // A bucket's folder may take minutes to list.
    if (!is_url(full))
      std::ranges::transform(path.place.system->list(fs::path(full).parent_path()), std::back_inserter(names),
                             &FolderEntry::name);
  } catch (const Error&) {
    // The hint is then left out.
  }
  const auto nearest = nearest_name(fs::path(full).filename().native(), names);
  return nearest ? std::move(missing).hint("Perhaps you meant \"{}\".", *nearest) : missing;
}

}  // namespace

bool is_pattern(std::string_view path) { return path.find_first_of("*?[") != std::string_view::npos; }

FileName FileList::name_of(const FoundFile& file) const {
  return {.path = joined_path(base.path, file.shown),
          .shown = file.shown,
          .system = base.system,
          .stamp = file.stamp,
          .is_read_once = is_stream};
}

Partition FileList::partition_of(const FoundFile& file) const {
  Partition partition;
  std::string_view rest = std::string_view(file.shown).substr(is_many ? fixed_bytes : file.shown.size());
  for (size_t slash = rest.find('/'); slash != std::string_view::npos; slash = rest.find('/')) {
    const std::string_view folder = rest.substr(0, slash);
    rest.remove_prefix(slash + 1);
    const size_t equals = folder.find('=');
    if (equals == std::string_view::npos || equals == 0) continue;
    const std::string_view value = folder.substr(equals + 1);
    const bool is_null = value.empty() || value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL";
    partition.emplace_back(http::percent_decoded(folder.substr(0, equals)),
                           is_null ? std::nullopt : std::optional(http::percent_decoded(value)));
  }
  return partition;
}

TableFormat table_format_of(const Location& folder) {
  if ((folder / "_delta_log/").find()) return TableFormat::kDelta;
  const auto is_icebergs = [](const FolderEntry& entry) {
    return entry.name.ends_with(".metadata.json") || entry.name.ends_with(".metadata.json.gz");
  };
  if (std::ranges::any_of((folder / "metadata").list(), is_icebergs)) return TableFormat::kIceberg;
  return (folder / ".hoodie/").find() ? TableFormat::kHudi : TableFormat::kNone;
}

std::vector<FolderEntry> visible_entries(const Location& folder) {
  std::vector<FolderEntry> entries = folder.list();
  std::erase_if(entries, is_hidden);
  return entries;
}

FoundPath::FoundPath(const std::string& folder, const std::string& path, const Options& server_options,
                     const Caller& caller) {
  const std::string whole = joined_path(folder, path);
  place = locate(whole, server_options, caller);
  base = {place.system, folder};
  // What was cut off is the query of a web address.
  given = is_url(path) ? place.path : path.substr(0, path.size() - (whole.size() - place.path.size()));
  if (place.is_remote() && is_pattern(given) && !scheme_of(whole).starts_with("http")) return;
  entry = place.find();
}

FileName one_file(const std::string& folder, const std::string& path) {
  const std::shared_ptr<const StatementContext> statement = StatementContext::current();
  const Caller caller{.cancellation = statement->cancellation, .max_scratch_bytes = statement->settings.max_cache_disk};
  const FoundPath found(folder, path, {}, caller);
  FileName name = found.place.file(found.entry ? found.entry->stamp : std::nullopt);
  name.shown = found.given;
  name.is_read_once = found.place.is_remote() && found.entry && found.entry->is_stream;
  name = name.readable(caller);
  name.packing = packing_of(name.path);
  return name;
}

FileList find_files(const FoundPath& path, const Options& options) {
  const std::optional<FolderEntry>& entry = path.entry;
  const bool is_input = names_standard_input(path.given) && !path.place.is_remote();
  if (is_input || (entry && !entry->is_folder)) {
    return {.base = path.base,
            .files = {{path.given, entry ? entry->stamp.value_or(FileStamp()) : FileStamp()}},
            .is_stream = is_input || entry->is_stream};
  }
  if (!entry && !is_pattern(path.given)) throw missing_file(path);

  const size_t first_wildcard = entry ? std::string::npos : path.given.find_first_of("*?[");
  const std::string start = entry ? path.given : path.given.substr(0, path.given.rfind('/', first_wildcard) + 1);
  if (is_url(path.given) && start.ends_with("://")) throw not_supported("a pattern in the name of a bucket or a host");
  std::vector<std::string> parts;
  for (const fs::path& part : fs::path(path.given.substr(start.size()))) {
    if (!part.empty()) parts.push_back(part);
  }
  Search search(path.base, options.contains("format"));
  search.start(start, parts);
  FileList list{.base = path.base, .files = search.take(), .fixed_bytes = start.size(), .is_many = true};
  if (!list.files.empty()) return list;
  throw Error(SqlState::kUndefinedFile, "no file of a known format matches \"{}\"", path.given)
      .detail("The search started in \"{}\".", shown_in_full(joined_path(path.base.path, start)));
}

}  // namespace tenon::connectors::files
