// Which files of a table's _delta_log make up one version.
#pragma once

#include "io/file_system.h"

namespace tenon::connectors::delta {

inline constexpr std::string_view kLogFolder = "_delta_log";

struct LogFiles {
  int64_t version = 0;
  std::vector<FolderEntry> checkpoint;  // all its parts; none if the log is read from its start
  std::vector<FolderEntry> commits;     // after that, in order
};

// Of the newest version, unless one is wanted. `source` is like `Delta table "orders"`.
[[nodiscard]] LogFiles find_log_files(const Location& table, std::optional<int64_t> wanted, std::string_view source);

}  // namespace tenon::connectors::delta
