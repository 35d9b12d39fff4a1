// Files as tables: finds the files and their formats, and hands each to its format's reader.
#include "connectors/files/wrapper.h"

#include <algorithm>
#include <utility>

#include "cache/file.h"
#include "connectors/delta/table.h"
#include "connectors/files/locations.h"
#include "connectors/files/united_table.h"
#include "connectors/iceberg/folder.h"
#include "connectors/lake/table.h"
#include "connectors/table_cache.h"
#include "core/names.h"
#include "formats/registry.h"
#include "formats/text/columns.h"
#include "io/http/url.h"
#include "source/rejects.h"
#include "source/source_names.h"

namespace tenon::connectors::files {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFilenameOption = "filename";

std::shared_ptr<const FileTable> open_file(const FileList& list, const FoundFile& file, const Options& options,
                                           const text::TextOptions& parsed, const std::vector<Column>& declared,
                                           const Caller& caller) {
  caller.cancellation->check();
  const FileName name = list.name_of(file);
  const Format& format = format_of(name.path, options);
  format.check_options(options);
  return format.open({name.readable(caller), options, parsed, declared, caller});
}

// A file is not asked for the columns that its path gives.
std::shared_ptr<const FileTable> open_member(const FileList& list, const FoundFile& file, const Options& options,
                                             text::TextOptions parsed, const std::vector<Column>& declared,
                                             const Caller& caller) {
  Partition given = declared.empty() ? Partition() : list.partition_of(file);
  if (const auto name = find_option(options, kFilenameOption)) given.emplace_back(*name, std::nullopt);
  const std::vector<std::string> header_names = std::exchange(parsed.header_names, {});
  std::vector<Column> own;
  for (size_t i = 0; i < declared.size(); ++i) {
    const auto is_column = [&](const auto& value) { return equal_ignoring_case(declared[i].name, value.first); };
    if (std::ranges::any_of(given, is_column)) continue;
    own.push_back(declared[i]);
    if (!header_names.empty()) parsed.header_names.push_back(header_names[i]);
  }
  return open_file(list, file, options, parsed, own, caller);
}

std::shared_ptr<const Table> open_files(FileList list, const std::string& given, const TableDefinition& definition,
                                        const Caller& caller) {
  const Options& options = definition.table_options;
  text::TextOptions parsed = text::parse_options(options);
  if (rejects_bad_rows(options)) parsed.rejects_as = definition.name;
  Shape shape{fmt::format("file \"{}\"", given), definition.columns, parsed.types, parsed.sorted_by};
  if (!parsed.header_names.empty() && parsed.header_names.size() != shape.declared.size()) {
    throw Error(SqlState::kInvalidParameterValue,
                "the option \"header_names\" has {} names, but {} columns are declared", parsed.header_names.size(),
                shape.declared.size());
  }
  const auto has_own_types = [&](const FoundFile& file) { return format_of(file.shown, options).has_own_types; };
  const bool has_shape = !shape.declared.empty() || !shape.types.empty() || !shape.sorted_by.empty();
  const std::optional<std::string> name_column = find_option(options, kFilenameOption);
  if (name_column == "") throw bad_option(kFilenameOption, "", "the name of a column");
  if (!list.is_many && !name_column && !(has_shape && has_own_types(list.files[0])))
    return open_file(list, list.files[0], options, parsed, shape.declared, caller);

  // Jobs that write a file for each worker leave empty ones.
  if (list.is_many)
    std::erase_if(list.files, [&](const FoundFile& file) { return file.stamp.size == 0 && !has_own_types(file); });
  if (list.files.empty()) throw Error(SqlState::kBadFileFormat, "{} is empty", shape.source);
  parsed.is_one_of_many = true;
  parsed.sorted_by.clear();
  const auto open = [options, parsed, declared = shape.declared](const FileList& all, const FoundFile& file,
                                                                 bool keeps_sample, const Caller& present) {
    text::TextOptions own = parsed;
    own.keeps_sample = keeps_sample;
    return open_member(all, file, options, std::move(own), declared, present);
  };
  return unite({std::move(list), name_column, caller, open}, std::move(shape));
}

std::vector<FileStamp> stamps_of(const FileList& list) {
  constexpr size_t kMostStamps = 1000;
  std::vector<FileStamp> stamps;
  for (const FoundFile& file : list.files) {
    FileStamp stamp = file.stamp;
    // A folder that is renamed gives its files other values.
    if (list.is_many) stamp.inode ^= cache::checksum(file.shown);
    if (stamps.size() < kMostStamps) {
      stamps.push_back(stamp);
      continue;
    }
    FileStamp& rest = stamps.back();
    rest = {cache::checksum(fmt::format("{} {} {} {}", rest.inode, stamp.inode, stamp.size, stamp.changed.count())),
            rest.size, stamp.is_too_fresh() ? stamp.changed : rest.changed};
  }
  return stamps;
}

std::string folder_of(const TableDefinition& definition) {
  const std::string folder = find_option(definition.server_options, kPathOption).value_or("");
  return is_url(folder) ? folder : absolute(definition.base_directory / folder / ".").parent_path().native();
}

FoundPath find_path(const TableDefinition& definition, const Caller& caller) {
  return {folder_of(definition), required_option(definition.table_options, kPathOption, "a file"),
          definition.server_options, caller};
}

// Enough of it to tell the format by, which for a zip file is that of its members.
std::string name_in(const Options& options) {
  const std::string path = http::without_secrets(required_option(options, kPathOption, "a table on a file"));
  // It may be a relative address, which ends in a query.
  const std::string name = path.substr(0, path.find('=') != std::string::npos ? path.find('?') : path.size());
  return ascii_lower(name).ends_with(".zip") ? name + '/' : name;
}

class FilesWrapper final : public Wrapper {
 public:
  void check_server_options(const Options& options) const override { check_place_options(options); }

  void check_table_options(const Options& options) const override {
    if (options.contains(lake::kVersionOption))
      return lake::check_table_options(options, {kPathOption}, "a Delta or Iceberg table");
    check_option_names(options, file_option_names(), "a file");
    const std::string path = name_in(options);
    const Format& format = format_of(path, options);
    if (format_by_extension(path) != nullptr || options.contains("format")) format.check_options(options);
    static_cast<void>(text::parse_options(options));
    static_cast<void>(rejects_bad_rows(options));
  }

  [[nodiscard]] std::vector<RemoteTable> list_tables(const TableDefinition& server, std::string_view schema,
                                                     const Caller& caller) const override {
    check_main_schema(schema);
    static_cast<void>(required_option(server.server_options, kPathOption, "a server to import files from"));
    std::vector<RemoteTable> tables;
    std::vector<std::string> names;
    const Location folder = locate(folder_of(server), server.server_options, caller);
    if (!folder.find()) throw system_error(fmt::format("read folder \"{}\"", folder.path), ENOENT);
    for (const FolderEntry& entry : visible_entries(folder)) {
      if (entry.is_folder ? !is_table(folder / entry.name) : format_by_extension(entry.name) == nullptr) continue;
      names.push_back(stem_of(entry.name));
      tables.push_back({"", {{std::string(kPathOption), entry.name}}});
    }
    make_names_unique(names);
    for (size_t i = 0; i < tables.size(); ++i) tables[i].name = names[i];
    return tables;
  }

  [[nodiscard]] std::shared_ptr<const Table> open(const TableDefinition& definition,
                                                  const Caller& caller) const override {
    check_server_options(definition.server_options);
    check_table_options(definition.table_options);
    const FoundPath path = find_path(definition, caller);
    if (std::shared_ptr<const Table> table = open_lake_table(path, definition)) return table;
    FileList list = find_files(path, definition.table_options);
    check_option_names(definition.table_options, file_option_names(), "a file");
    const auto open_list = [&] { return open_files(std::move(list), path.given, definition, caller); };
    std::shared_ptr<const Table> table =
        list.is_stream ? open_list() : cache_.get(definition, stamps_of(list), open_list);
    if (table->has_guessed_columns() && !caller.takes_guessed_columns) table->check_types({}, *caller.cancellation);
    if (table->has_guessed_columns() && table->corrected()) table = table->corrected();
    return caller.wants_sampled_types ? table : newest(std::move(table));
  }

 private:
  // Null unless it is one. With the option format, the files themselves are asked for.
  [[nodiscard]] std::shared_ptr<const Table> open_lake_table(const FoundPath& path,
                                                             const TableDefinition& definition) const {
    if (!path.entry || definition.table_options.contains("format")) return nullptr;
    const TableFormat format = path.entry->is_folder ? table_format_of(path.place) : TableFormat::kNone;
    if (format == TableFormat::kDelta) return delta::open_folder(path.place, definition, cache_);
    const bool is_iceberg =
        format == TableFormat::kIceberg || (path.entry->is_file && iceberg::is_metadata_file(path.place.path));
    return is_iceberg ? iceberg::open_path(path.place, definition, cache_) : nullptr;
  }

  static bool is_table(const Location& folder) {
    try {
      const TableFormat format = table_format_of(folder);
      if (format == TableFormat::kDelta || format == TableFormat::kIceberg) return true;
      return std::ranges::any_of(folder.list(), [](const FolderEntry& entry) {
        return entry.is_folder && entry.name.find('=') != std::string::npos;
      });
    } catch (const Error& error) {
      if (error.state() != SqlState::kInsufficientPrivilege) throw;
      return false;
    }
  }

  mutable TableCache cache_{*this};
};

}  // namespace

std::optional<std::string> read_header_names(TableDefinition definition, const Caller& caller) {
  const std::vector<Column> declared = std::exchange(definition.columns, {});
  const Options& options = definition.table_options;
  if (declared.empty() || options.contains(kHeaderNamesOption)) return std::nullopt;
  std::vector<std::string> names;
  try {
    const auto has_header = [&](const fs::path& path) { return format_of(path, options).takes("header"); };
    // A table that has no header is asked at each reading, so that answer must be quick.
    if (!has_header(name_in(options))) return std::nullopt;
    const FoundPath path = find_path(definition, caller);
    if (path.entry && path.entry->is_folder && table_format_of(path.place) != TableFormat::kNone) return std::nullopt;
    const FileList list = find_files(path, options);
    if ((list.is_stream && !path.place.is_remote()) || !std::ranges::all_of(list.files, has_header, &FoundFile::shown))
      return std::nullopt;
    // The declared columns may go by other names, and these options then use those.
    definition.table_options.erase("types");
    definition.table_options.erase("sorted_by");
    const std::shared_ptr<const Table> table = wrapper().open(definition, caller);
    for (const Column& column : table->describe().columns) names.push_back(column.name);
  } catch (const Error& error) {
    if (error.state() == SqlState::kQueryCanceled) throw;
    return std::nullopt;
  }
  std::string value;
  for (const std::string& name : text::match_declared(declared, names))
    value += (value.empty() ? "" : ", ") + quote_name(name);
  return value.empty() ? std::nullopt : std::optional(value);
}

bool is_remote(const TableDefinition& definition) {
  const auto has_url = [](const Options& options) { return is_url(find_option(options, kPathOption).value_or("")); };
  return has_url(definition.table_options) || has_url(definition.server_options);
}

void expect(const TableDefinition& definition) {
  if (!is_remote(definition)) return;
  const std::string path =
      joined_path(folder_of(definition), required_option(definition.table_options, kPathOption, "a file"));
  const Location place = locate_outside_archives(path, definition.server_options);
  if (!is_pattern(place.path)) place.system->expect(place.path);
}

const Wrapper& wrapper() {
  static const FilesWrapper kWrapper;
  return kWrapper;
}

}  // namespace tenon::connectors::files
