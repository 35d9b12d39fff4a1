#include "connectors/files/format.h"

#include <algorithm>

#include "core/names.h"

namespace tenon::connectors::files {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<std::string_view, Format> kFormats[] = {
    {"csv", Format::kCsv},         {"tsv", Format::kTsv},         {"fixed", Format::kFixedWidth},
    {"json", Format::kJson},       {"jsonl", Format::kJsonLines}, {"ndjson", Format::kJsonLines},
    {"parquet", Format::kParquet}, {"xlsx", Format::kXlsx},       {"xlsm", Format::kXlsx}};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string extension_of(const fs::path& path) {
  const std::string extension = ascii_lower(path.extension().native());
  return extension.empty() ? extension : extension.substr(1);
}

fs::path unpacked_name(const fs::path& path) {
  return packing_of(path) == Packing::kNone ? path.filename() : path.stem();
}

std::optional<Format> format_named(std::string_view word) {
  for (const auto& [name, format] : kFormats) {
    if (name == word) return format;
  }
  return std::nullopt;
}

}  // namespace

Packing packing_of(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension == "gz") return Packing::kGzip;
  return is_among(extension, {"zst", "zstd"}) ? Packing::kZstd : Packing::kNone;
}

std::string stem_of(const fs::path& path) {
  return unpacked_name(path.has_filename() ? path : path.parent_path()).stem();
}

std::optional<Format> format_by_extension(const fs::path& path) {
  return format_named(extension_of(unpacked_name(path)));
}

Format format_of(const fs::path& path, const Options& options) {
  const std::string extension = extension_of(unpacked_name(path));
  if (is_among(extension, {"bz2", "xz", "zip", "lz4", "7z", "tar", "tgz"})) {
    throw not_supported(fmt::format("the {} packing of file \"{}\"", extension, path.native()))
        .hint("Unpack it, or use gzip or zstd.");
  }
  const std::optional<std::string> given = find_option(options, "format");
  const std::string word = given ? ascii_lower(*given) : extension;
  if (is_among(word, {"xls", "xlsb", "ods", "avro", "orc", "arrow", "feather", "xml", "binary"})) {
    throw not_supported(fmt::format("the {} format of file \"{}\"", word, path.native()))
        .hint("Use CSV, Parquet, JSON or xlsx.");
  }
  if (!given && options.contains("widths")) return Format::kFixedWidth;
  if (const std::optional<Format> format = format_named(word)) return *format;
  if (given) throw bad_option("format", *given, "csv, tsv, fixed, json, jsonl, parquet or xlsx");
  if (is_among(extension, {"db", "sqlite", "sqlite3"})) {
    throw Error(SqlState::kWrongObjectType, "\"{}\" names a database, not a table", path.native())
        .hint("Use CREATE SERVER name FOREIGN DATA WRAPPER sqlite OPTIONS (path {}).", enquote(path.native(), '\''));
  }
  return Format::kCsv;
}

}  // namespace tenon::connectors::files
