// The formats of files: which one a name or an option means, and how each is read and written.
#pragma once

#include <filesystem>

#include "formats/file_table.h"
#include "formats/opening.h"
#include "formats/writer.h"

namespace tenon::connectors {

struct Format {
  std::string_view name;
  std::string_view title;       // in messages
  std::string_view extensions;  // this and the next are parted by spaces
  std::string_view options;     // beside those of every file
  std::shared_ptr<const FileTable> (*open)(const Opening&);
  std::unique_ptr<Writer> (*make_writer)(const WriterSetup&);  // null if it is only read
  bool has_own_types = false;

  [[nodiscard]] bool takes(std::string_view option) const;
  // Throws HV00D for an option of another format, as none is ever ignored.
  void check_options(const Options& given) const;
};

// Those of every format.
[[nodiscard]] std::vector<std::string_view> file_option_names();
// "sales" for exports/sales.csv.gz.
[[nodiscard]] std::string stem_of(const std::filesystem::path& path);
// Null for an extension that names no format of Tenon's.
[[nodiscard]] const Format* format_by_extension(const std::filesystem::path& path);
// CSV where nothing says otherwise. Throws 0A000 for a format or a packing that is not built.
[[nodiscard]] const Format& format_of(const std::filesystem::path& path, const Options& options);

}  // namespace tenon::connectors
