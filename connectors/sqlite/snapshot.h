#pragma once

#include <vector>

#include "connectors/sqlite/database.h"

namespace tenon::connectors::sqlite {

// Connections that all see the same rows of the file: `count` of them, or just one while it is being written.
[[nodiscard]] std::vector<std::unique_ptr<Database>> open_snapshot(const std::filesystem::path& path,
                                                                   const std::string& description, size_t count);

}  // namespace tenon::connectors::sqlite
