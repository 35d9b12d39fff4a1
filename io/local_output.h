// New files on this machine. Until its commit, each is hidden in the folder that it will be in.
#pragma once

#include "io/file_system.h"

namespace tenon {

// A device or a pipe is written directly. A protected file is refused.
[[nodiscard]] std::unique_ptr<NewFile> replace_local_file(const std::filesystem::path& path, const std::string& shown);
// A new file of Tenon's own, which may lie in a protected folder.
[[nodiscard]] std::unique_ptr<NewFile> create_own_file(const std::filesystem::path& path, bool is_synced);

}  // namespace tenon
