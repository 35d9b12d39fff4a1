#include "formats/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/names.h"
#include "core/parse.h"
#include "formats/csv/reader.h"
#include "formats/csv/writer.h"
#include "formats/fixed/reader.h"
#include "formats/json/reader.h"
#include "formats/json/writer.h"
#include "formats/parquet/table.h"
#include "formats/parquet/writer.h"
#include "formats/xlsx/reader.h"
#include "formats/xlsx/writer.h"

#define VALUE_OPTIONS "nulls date_order on_error "
#define GRID_OPTIONS \
  VALUE_OPTIONS "header header_rows header_names skip decimal_mark thousands_mark units_row totals_row empty_rows "
#define CSV_OPTIONS GRID_OPTIONS "encoding delimiter quote escape short_rows"

namespace tenon::connectors {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCommonOptions = "path format types sorted_by filename";

constexpr std::array<Format, 7> kFormats{{
    {"csv", "CSV", "csv", CSV_OPTIONS, csv::open_table, csv::make_writer},
    {"tsv", "CSV", "tsv", CSV_OPTIONS, csv::open_tabbed_table, csv::make_tabbed_writer},
    {"fixed", "fixed-width text", "fixed", GRID_OPTIONS "encoding widths", fixed::open_table, nullptr},
    {"json", "JSON", "json geojson", VALUE_OPTIONS "encoding records", json::open_table, json::make_array_writer},
    {"jsonl", "JSON Lines", "jsonl ndjson", VALUE_OPTIONS "encoding", json::open_lines, json::make_lines_writer},
    {"parquet", "Parquet", "parquet", "", parquet::open_table, parquet::make_writer, true},
    {"xlsx", "workbooks", "xlsx xlsm", GRID_OPTIONS "sheet range", xlsx::open_table, xlsx::make_writer},
}};

std::vector<std::string_view> words_of(std::string_view list) {
  std::vector<std::string_view> words;
  for (; !list.empty(); take_char(list, ' ')) words.push_back(take_while(list, [](char c) { return c != ' '; }));
  return words;
}

bool is_among(std::string_view word, std::string_view list) { return std::ranges::count(words_of(list), word) > 0; }

fs::path unpacked_name(const fs::path& path) {
  return packing_of(path) == Packing::kNone ? path.filename() : path.stem();
}

std::string extension_of(const fs::path& path) {
  const std::string extension = ascii_lower(unpacked_name(path).extension().native());
  return extension.empty() ? extension : extension.substr(1);
}

const Format* format_named(std::string_view word) {
  const auto* found =
      std::ranges::find_if(kFormats, [&](const Format& format) { return is_among(word, format.extensions); });
  return found != kFormats.end() ? found : nullptr;
}

}  // namespace

bool Format::takes(std::string_view option) const {
  return is_among(option, kCommonOptions) || is_among(option, options);
}

void Format::check_options(const Options& given) const {
  for (const auto& [option, value] : given) {
    if (takes(option)) continue;
    std::vector<std::string_view> titles;
    for (const Format& format : kFormats) {
      if (format.takes(option) && std::ranges::count(titles, format.title) == 0) titles.push_back(format.title);
    }
    throw Error(SqlState::kInvalidOptionName, "the option \"{}\" applies only to {}", option, fmt::join(titles, ", "))
        .hint("Remove it, or set the option format.");
  }
}

std::vector<std::string_view> file_option_names() {
  std::vector<std::string_view> names = words_of(kCommonOptions);
  for (const Format& format : kFormats) {
    for (const std::string_view name : words_of(format.options)) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::string stem_of(const fs::path& path) {
  return unpacked_name(path.has_filename() ? path : path.parent_path()).stem();
}

const Format* format_by_extension(const fs::path& path) { return format_named(extension_of(path)); }

const Format& format_of(const fs::path& path, const Options& options) {
  const std::string extension = extension_of(path);
  if (is_among(extension, "bz2 xz zip lz4 7z tar tgz")) {
    throw not_supported(fmt::format("the {} packing of file \"{}\"", extension, path.native()))
        .hint("{}", extension == "zip" ? "Tenon reads one zip file at a time, as a folder, and writes none."
                                       : "Unpack it, or use gzip or zstd.");
  }
  const std::optional<std::string> given = find_option(options, "format");
  const std::string word = given ? ascii_lower(*given) : options.contains("widths") ? "fixed" : extension;
  if (is_among(word, "xls xlsb ods avro orc arrow feather xml binary")) {
    throw not_supported(fmt::format("the {} format of file \"{}\"", word, path.native()))
        .hint("Use CSV, Parquet, JSON or xlsx.");
  }
  if (const Format* format = format_named(word)) return *format;
  if (given) {
    std::vector<std::string_view> names;
    for (const Format& format : kFormats) names.push_back(format.name);
    throw bad_option("format", *given, fmt::format("one of {}", fmt::join(names, ", ")));
  }
  if (is_among(extension, "db sqlite sqlite3")) {
    throw Error(SqlState::kWrongObjectType, "\"{}\" names a database, not a table", path.native())
        .hint("Use CREATE SERVER name FOREIGN DATA WRAPPER sqlite OPTIONS (path {}).", enquote(path.native(), '\''));
  }
  return kFormats[0];
}

}  // namespace tenon::connectors
