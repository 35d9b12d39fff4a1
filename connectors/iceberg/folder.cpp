#include "connectors/iceberg/folder.h"

#include "connectors/iceberg/manifests.h"
#include "connectors/iceberg/unpack.h"
#include "connectors/lake/faults.h"
#include "connectors/lake/table.h"
#include "core/parse.h"
#include "io/http/url.h"
#include "source/source_names.h"

namespace tenon::connectors::iceberg {
namespace {

constexpr std::string_view kMetadataFolder = "metadata";
constexpr std::string_view kVersionHint = "version-hint.text";

// Nothing unless it is a metadata file's.
std::optional<std::string_view> stem_of_metadata(std::string_view name) {
  for (const std::string_view end : {".gz.metadata.json", ".metadata.json.gz", ".metadata.json"}) {
    if (name.ends_with(end)) return name.substr(0, name.size() - end.size());
  }
  return std::nullopt;
}

// From v12 or 00012-UUID.
std::optional<int64_t> number_in_stem(std::string_view stem) {
  take_char(stem, 'v');
  int64_t number = 0;
  const bool has_number = parse_integer(take_while(stem, is_digit), number) == Parsed::kOk && number < INT64_MAX;
  return has_number && (stem.empty() || stem.starts_with('-')) ? std::optional(number) : std::nullopt;
}

// A hint may lag behind the last commits, but not lead them.
FolderEntry find_current_metadata(const Location& folder, const lake::Paths& paths, std::string_view source) {
  const std::vector<FolderEntry> entries = (folder / kMetadataFolder).list();
  std::string hint;
  if (std::ranges::count(entries, kVersionHint, &FolderEntry::name) > 0)
    hint = trim_blanks(lake::read_whole_file(paths.file(fmt::format("{}/{}", kMetadataFolder, kVersionHint))));
  const bool hints_number = std::ranges::all_of(hint, is_digit);
  std::map<int64_t, std::vector<FolderEntry>> numbered;
  for (const FolderEntry& entry : entries) {
    const std::optional<std::string_view> stem = stem_of_metadata(entry.name);
    if (stem && !hints_number && (stem == hint || entry.name == hint)) return entry;
    if (const std::optional<int64_t> number = stem ? number_in_stem(*stem) : std::nullopt)
      numbered[*number].push_back(entry);
  }
  const std::string_view advice =
      "Give the path of the table's current *.metadata.json, or read it through its catalog.";
  if (!hint.empty() && (!hints_number || numbered.empty() || number_in_stem(hint) > numbered.rbegin()->first)) {
    throw Error(SqlState::kUndefinedFile, "{} lacks the metadata file \"{}\", which its {} names", source,
                excerpt(hint), kVersionHint)
        .hint("{}", advice);
  }
  const auto is_metadata = [](const FolderEntry& entry) { return is_metadata_file(entry.name); };
  if (std::ranges::count_if(entries, is_metadata) == 1) return *std::ranges::find_if(entries, is_metadata);
  if (numbered.empty())
    throw Error(SqlState::kUndefinedFile, "{} has no numbered metadata file", source).hint("{}", advice);
  const std::vector<FolderEntry>& newest = numbered.rbegin()->second;
  if (newest.size() > 1) {
    throw Error(SqlState::kObjectNotInPrerequisiteState, "{} has two newest metadata files, {} and {}", source,
                newest[0].name, newest[1].name)
        .hint("{}", advice);
  }
  return newest[0];
}

// The table's folder, if the file lies in its folder of metadata.
std::optional<std::string> table_folder_of(std::string_view file) {
  const std::string_view parent = file.substr(0, file.rfind('/') + 1);
  const std::string end = fmt::format("/{}/", kMetadataFolder);
  if (parent == std::string_view(end).substr(1)) return "";
  return parent.ends_with(end) ? std::optional<std::string>(parent.substr(0, parent.size() - end.size()))
                               : std::nullopt;
}

}  // namespace

bool is_metadata_file(std::string_view path) { return stem_of_metadata(path).has_value(); }

std::shared_ptr<const Table> open_path(const Location& place, const TableDefinition& definition, TableCache& cache) {
  const Options& options = definition.table_options;
  lake::check_table_options(options, {kPathOption}, "an Iceberg table");
  const std::string shown = http::without_secrets(required_option(options, kPathOption, "an Iceberg table"));
  const std::string source = fmt::format("Iceberg table \"{}\"", shown);
  lake::Paths paths(place, definition.server_options);
  std::optional<Location> folder = place;
  std::string shown_folder = shown;
  FileName name;
  FileStamp stamp;
  if (is_metadata_file(place.path)) {
    const std::optional<std::string> path = table_folder_of(place.path);
    folder = path ? std::optional(Location{place.system, *path}) : std::nullopt;
    shown_folder = table_folder_of(shown).value_or(http::without_secrets(path.value_or("")));
    name = place.file();
    name.shown = shown;
    stamp = lake::stamp_of(place);
  } else {
    paths.set_folder(place, shown, "");
    const FolderEntry current = find_current_metadata(place, paths, source);
    name = paths.file(fmt::format("{}/{}", kMetadataFolder, current.name), current.stamp);
    stamp = lake::stamp_of(place / kMetadataFolder / current.name, current.stamp);
  }
  return cache.get(definition, {stamp}, [&] {
    std::string text = lake::read_whole_file(name);
    std::optional<Metadata> metadata;
    lake::naming("Iceberg metadata file", name.shown, [&] {
      if (text.starts_with("\x1F\x8B")) text = unpack("gzip", text);
      metadata.emplace(lake::Json::parse(text), lake::wanted_version(options));
    });
    if (folder) paths.set_folder(*folder, shown_folder, metadata->location);
    if (!place.is_remote()) paths.set_working_directory(definition.base_directory);
    return lake::make_table(read_manifests(*metadata, std::move(paths)), definition, source);
  });
}

}  // namespace tenon::connectors::iceberg
