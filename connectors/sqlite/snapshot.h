// Connections that see one state of a SQLite file.
#pragma once

#include "connectors/server_sessions.h"
#include "connectors/sqlite/database.h"

namespace tenon::connectors::sqlite {

struct Location {
  std::filesystem::path path;
  std::string description;

  // As Table::server_key.
  [[nodiscard]] std::string key() const { return "sqlite " + path.lexically_normal().native(); }
};

// The connection of the statement's transaction or snapshot. Null if it needs none for that use.
[[nodiscard]] std::shared_ptr<Database> find_held(const Location& location, ServerUse use);
// Up to `count`, and at least one. They all see the same rows, which are those that the statement is to see.
[[nodiscard]] std::vector<std::shared_ptr<Database>> open_snapshot(const Location& location, size_t count);
// One of its own, which is set up for writing.
[[nodiscard]] std::shared_ptr<Database> open_to_write(const Location& location,
                                                      Database::Access access = Database::Access::kWrite);

}  // namespace tenon::connectors::sqlite
