// What a file's name, or the option `format`, says that it holds.
#pragma once

#include <filesystem>

#include "connectors/options.h"

namespace tenon::connectors::files {

enum class Format : uint8_t { kCsv, kTsv, kFixedWidth, kJson, kJsonLines, kParquet, kXlsx };
enum class Packing : uint8_t { kNone, kGzip, kZstd };

[[nodiscard]] Packing packing_of(const std::filesystem::path& path);
// "sales" for exports/sales.csv.gz.
[[nodiscard]] std::string stem_of(const std::filesystem::path& path);
// Nothing for an extension that names no format of Tenon's.
[[nodiscard]] std::optional<Format> format_by_extension(const std::filesystem::path& path);
// CSV where nothing says otherwise. Throws 0A000 for a format or a packing that is not built.
[[nodiscard]] Format format_of(const std::filesystem::path& path, const Options& options);

}  // namespace tenon::connectors::files
