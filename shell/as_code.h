// The commands tenon dump and tenon apply.
#pragma once

#include <filesystem>

namespace tenon::shell {

struct ApplyOptions {
  std::filesystem::path catalog;
  std::string file;  // - for standard input
  bool is_dry_run = false;
  bool may_drop = false;
};

void dump_catalog(const std::filesystem::path& catalog);
// False if a statement of the file has failed, which has then been reported.
[[nodiscard]] bool apply_file(const ApplyOptions& options);

}  // namespace tenon::shell
