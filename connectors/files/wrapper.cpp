// Files as tables: finds the files and their formats, and hands each to its format's reader.
#include "connectors/files/wrapper.h"

#include <algorithm>
#include <utility>

#include "cache/file.h"
#include "connectors/csv/table.h"
#include "connectors/files/format.h"
#include "connectors/files/lines.h"
#include "connectors/files/plain_copy.h"
#include "connectors/files/united_table.h"
#include "connectors/fixed/reader.h"
#include "connectors/json/reader.h"
#include "connectors/parquet/table.h"
#include "connectors/source_names.h"
#include "connectors/table_cache.h"
#include "connectors/xlsx/reader.h"
#include "core/names.h"

namespace tenon::connectors::files {
namespace {

namespace fs = std::filesystem;

// No option is ever ignored.
void check_options_of_format(const Options& options, Format format) {
  const auto only_for = [&](std::initializer_list<std::string_view> names, bool applies, std::string_view formats) {
    for (const std::string_view name : names) {
      if (applies || !options.contains(name)) continue;
      throw Error(SqlState::kInvalidOptionName, "the option \"{}\" applies only to {}", name, formats)
          .hint("Remove it, or set the option format.");
    }
  };
  const bool is_csv = format == Format::kCsv || format == Format::kTsv;
  const bool is_json = format == Format::kJson || format == Format::kJsonLines;
  const bool is_parquet = format == Format::kParquet;
  only_for({"delimiter", "quote"}, is_csv, "CSV");
  only_for({"sheet", "range"}, format == Format::kXlsx, "workbooks");
  only_for({"widths"}, format == Format::kFixedWidth, "fixed-width text");
  only_for({"header", "header_names", "skip", "decimal_mark", "units_row", "totals_row"}, !is_json && !is_parquet,
           "CSV, fixed-width text and workbooks");
  only_for({"encoding"}, format != Format::kXlsx && !is_parquet, "text files");
  only_for({"nulls", "date_order", "on_error"}, !is_parquet, "text files and workbooks");
}

std::shared_ptr<const FileTable> open_file(const FileName& given, const Options& options, const csv::CsvOptions& parsed,
                                           const std::vector<Column>& declared, const Caller& caller) {
  caller.cancellation->check();
  const Format format = format_of(given.path, options);
  check_options_of_format(options, format);
  const FileName plain = unpacked(given, caller);
  if (format == Format::kParquet) return parquet::open_table(plain, parsed.keeps_sample);
  const FileName text = format == Format::kXlsx ? plain : unfenced(in_utf8(plain, parsed.encoding, caller));
  if (format == Format::kCsv || format == Format::kTsv) return csv::open_table(text, parsed, declared);
  const csv::Staged staged = format == Format::kXlsx ? xlsx::stage(text, options, parsed, caller)
                             : format == Format::kFixedWidth
                                 ? fixed::stage(text, options, parsed, caller)
                                 : json::stage(text, format == Format::kJsonLines, declared, parsed.types, caller);
  return csv::open_table(staged.name, parsed, declared, staged.layout);
}

std::shared_ptr<const Table> open_files(const FileList& list, const TableDefinition& definition, const Caller& caller) {
  constexpr size_t kSampledFiles = 8;
  const Options& options = definition.table_options;
  csv::CsvOptions parsed = csv::parse_options(options);
  if (rejects_bad_rows(options)) parsed.rejects_as = definition.name;
  const Shape shape{fmt::format("file \"{}\"", options.find(kPathOption)->second), definition.columns, parsed.types,
                    parsed.sorted_by};
  const std::vector<std::string> header_names = parsed.header_names;
  if (!header_names.empty() && header_names.size() != shape.declared.size()) {
    throw Error(SqlState::kInvalidParameterValue,
                "the option \"header_names\" has {} names, but {} columns are declared", header_names.size(),
                shape.declared.size());
  }
  const bool has_shape = !shape.declared.empty() || !shape.types.empty() || !shape.sorted_by.empty();
  if (!list.is_many) {
    const FileName& name = list.files[0].name;
    auto table =
        open_file(list.is_stream ? copy_of_stream(name, caller) : name, options, parsed, shape.declared, caller);
    if (!has_shape || format_of(name.path, options) != Format::kParquet) return table;
    return unite({{list.files[0], std::move(table)}}, shape);
  }
  parsed.is_one_of_many = true;
  parsed.sorted_by.clear();
  std::vector<Member> members;
  for (const FoundFile& file : list.files) {
    // Jobs that write a file for each worker leave empty ones.
    if (std::error_code ignored;
        fs::file_size(file.name.path, ignored) == 0 && format_of(file.name.path, options) != Format::kParquet)
      continue;
    std::vector<Column> declared;
    parsed.header_names.clear();
    for (size_t i = 0; i < shape.declared.size(); ++i) {
      const auto is_column = [&](const auto& folder) {
        return equal_ignoring_case(shape.declared[i].name, folder.first);
      };
      if (std::ranges::any_of(file.partition, is_column)) continue;
      declared.push_back(shape.declared[i]);
      if (!header_names.empty()) parsed.header_names.push_back(header_names[i]);
    }
    parsed.keeps_sample = members.size() % ((list.files.size() + kSampledFiles - 1) / kSampledFiles) == 0;
    members.push_back({file, open_file(file.name, options, parsed, declared, caller)});
  }
  if (members.empty()) throw Error(SqlState::kBadFileFormat, "{} is empty", shape.source);
  return unite(std::move(members), shape);
}

fs::path folder_of(const TableDefinition& definition) {
  return definition.base_directory / find_option(definition.server_options, kPathOption).value_or("");
}

class FilesWrapper final : public Wrapper {
 public:
  void check_server_options(const Options& options) const override {
    check_option_names(options, {kPathOption}, "a server of files");
  }

  void check_table_options(const Options& options) const override {
    check_option_names(options,
                       {kPathOption, "format", "delimiter", "quote", "header", "skip", "encoding", "nulls",
                        "decimal_mark", "date_order", "types", "sorted_by", "on_error", "sheet", "range", "widths",
                        "units_row", "totals_row", "header_names"},
                       "a file");
    const std::string path = required_option(options, kPathOption, "a table on a file");
    const Format format = format_of(path, options);
    if (format_by_extension(path) || options.contains("format")) check_options_of_format(options, format);
    static_cast<void>(csv::parse_options(options));
    static_cast<void>(rejects_bad_rows(options));
  }

  [[nodiscard]] std::vector<RemoteTable> list_tables(const TableDefinition& server, std::string_view schema,
                                                     const Caller& /*caller*/) const override {
    check_main_schema(schema);
    static_cast<void>(required_option(server.server_options, kPathOption, "a server to import files from"));
    std::vector<RemoteTable> tables;
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : visible_entries(folder_of(server))) {
      if (!(entry.is_directory() ? is_partitioned(entry.path()) : format_by_extension(entry.path()).has_value()))
        continue;
      names.push_back(stem_of(entry.path()));
      tables.push_back({"", {{std::string(kPathOption), entry.path().filename()}}});
    }
    make_names_unique(names);
    for (size_t i = 0; i < tables.size(); ++i) tables[i].name = names[i];
    return tables;
  }

  [[nodiscard]] std::shared_ptr<const Table> open(const TableDefinition& definition,
                                                  const Caller& caller) const override {
    check_server_options(definition.server_options);
    check_table_options(definition.table_options);
    const FileList list =
        find_files(folder_of(definition), definition.table_options.find(kPathOption)->second, definition.table_options);
    if (list.is_stream) return open_files(list, definition, caller);
    std::vector<FileStamp> stamps;
    for (const FoundFile& file : list.files) {
      stamps.push_back(FileStamp::of(file.name.path));
      // A folder that is renamed gives its files other values.
      if (list.is_many) stamps.back().inode ^= cache::checksum(file.name.shown);
    }
    return cache_.get(definition, stamps, [&] { return open_files(list, definition, caller); });
  }

 private:
  static bool is_partitioned(const fs::path& folder) {
    std::error_code ignored;
    return std::any_of(fs::directory_iterator(folder, ignored), {}, [](const fs::directory_entry& entry) {
      return entry.is_directory() && entry.path().filename().native().find('=') != std::string::npos;
    });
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
    const auto has_header = [&](const fs::path& path) {
      const Format format = format_of(path, options);
      return format != Format::kParquet && format != Format::kJson && format != Format::kJsonLines;
    };
    // A table that has no header is asked at each reading, so that answer must be quick.
    const std::string path = required_option(options, kPathOption, "a file");
    if (!has_header(path)) return std::nullopt;
    const FileList list = find_files(folder_of(definition), path, options);
    if (list.is_stream || !std::ranges::all_of(list.files, has_header, [](auto& file) { return file.name.path; }))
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
  for (const std::string& name : csv::match_declared(declared, names))
    value += (value.empty() ? "" : ", ") + quote_name(name);
  return value.empty() ? std::nullopt : std::optional(value);
}

const Wrapper& wrapper() {
  static const FilesWrapper kWrapper;
  return kWrapper;
}

}  // namespace tenon::connectors::files
