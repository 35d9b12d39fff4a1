// Files as tables: finds the file and its format, and hands it to that format's reader.
#include "connectors/files/wrapper.h"

#include <algorithm>

#include "connectors/csv/options.h"
#include "connectors/csv/table.h"
#include "connectors/source_names.h"
#include "connectors/table_cache.h"
#include "core/names.h"

namespace tenon::connectors::files {
namespace {

namespace fs = std::filesystem;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string extension_of(const fs::path& path) {
  const std::string extension = ascii_lower(path.extension().native());
  return extension.empty() ? extension : extension.substr(1);
}

void check_format(const Options& options, const fs::path& path) {
  const std::string extension = extension_of(path);
  if (is_among(extension, {"gz", "zst", "bz2", "xz", "zip", "lz4"})) {
    throw not_supported(fmt::format("reading the compressed file \"{}\"", path.native())).hint("Unpack it first.");
  }
  const std::optional<std::string> given = find_option(options, "format");
  const std::string format = given ? ascii_lower(*given) : extension;
  if (is_among(format, {"parquet", "json", "jsonl", "ndjson", "xlsx", "xls", "ods"})) {
    throw not_supported(fmt::format("the {} format of file \"{}\"", format, path.native())).hint("Save it as CSV.");
  }
  if (given && !is_among(format, {"csv", "tsv"})) throw bad_option("format", *given, "csv or tsv");
  if (!given && is_among(extension, {"db", "sqlite", "sqlite3"})) {
    throw Error(SqlState::kWrongObjectType, "\"{}\" names a database, not a table", path.native())
        .hint("Use CREATE SERVER name FOREIGN DATA WRAPPER sqlite OPTIONS (path {}).", enquote(path.native(), '\''));
  }
}

// Empty where the folder cannot be read.
std::vector<std::string> file_names(const fs::path& folder, std::error_code& error) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    if (std::error_code ignored; entry.is_regular_file(ignored)) names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

void check_is_plain_file(const fs::path& path, const std::string& shown) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_regular_file(status)) return;
  if (fs::is_directory(status)) throw not_supported(fmt::format("reading the folder \"{}\" as a table", shown));
  if (fs::exists(status) || shown == "-") throw not_supported(fmt::format("reading the pipe or device \"{}\"", shown));
  if (shown.find_first_of("*?[") != std::string::npos) throw not_supported(fmt::format("the glob \"{}\"", shown));
  Error missing = system_error(fmt::format("open file \"{}\"", shown), error.value())
                      .detail("Its full path is \"{}\".", fs::absolute(path).lexically_normal().native());
  const auto nearest = nearest_name(path.filename().native(), file_names(path.parent_path(), error));
  if (nearest) throw std::move(missing).hint("Perhaps you meant \"{}\".", *nearest);
  throw missing;
}

fs::path folder_of(const Options& server_options, const fs::path& base_directory) {
  return base_directory / find_option(server_options, kPathOption).value_or("");
}

class FilesWrapper final : public Wrapper {
 public:
  void check_server_options(const Options& options) const override {
    check_option_names(options, {kPathOption}, "a server of files");
  }

  void check_table_options(const Options& options) const override {
    check_option_names(options,
                       {kPathOption, "format", "delimiter", "quote", "header", "skip", "encoding", "nulls",
                        "decimal_mark", "date_order", "types", "sorted_by", "on_error", "sheet", "range"},
                       "a file");
    check_format(options, required_option(options, kPathOption, "a table on a file"));
    for (const std::string_view name : {"sheet", "range"}) {
      if (options.contains(name)) throw not_supported(fmt::format("the workbook option \"{}\"", name));
    }
    static_cast<void>(csv::parse_options(options));
  }

  [[nodiscard]] std::vector<RemoteTable> list_tables(const Options& server_options, std::string_view schema,
                                                     const fs::path& base_directory) const override {
    check_main_schema(schema);
    static_cast<void>(required_option(server_options, kPathOption, "a server to import files from"));
    const fs::path folder = folder_of(server_options, base_directory);
    std::error_code error;
    std::vector<std::string> files = file_names(folder, error);
    if (error) throw system_error(fmt::format("read folder \"{}\"", folder.native()), error.value());
    std::erase_if(files, [](const std::string& file) {
      return file.starts_with('.') || !is_among(extension_of(file), {"csv", "tsv"});
    });
    std::vector<std::string> names;
    for (const std::string& file : files) names.push_back(fs::path(file).stem());
    make_names_unique(names);
    std::vector<RemoteTable> tables;
    for (size_t i = 0; i < files.size(); ++i) tables.push_back({names[i], {{std::string(kPathOption), files[i]}}});
    return tables;
  }

  [[nodiscard]] std::shared_ptr<const Table> open(const TableDefinition& definition) const override {
    check_server_options(definition.server_options);
    check_table_options(definition.table_options);
    const std::string& given = definition.table_options.find(kPathOption)->second;
    const fs::path path = fs::absolute(folder_of(definition.server_options, definition.base_directory) / given);
    check_is_plain_file(path, given);
    return cache_.get(definition, {FileStamp::of(path)}, [&] {
      return csv::open_table({path, given}, csv::parse_options(definition.table_options), definition.columns);
    });
  }

 private:
  mutable TableCache cache_{*this};
};

}  // namespace

const Wrapper& wrapper() {
  static const FilesWrapper kWrapper;
  return kWrapper;
}

}  // namespace tenon::connectors::files
