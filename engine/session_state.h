#pragma once

#include "connectors/session/session_table.h"
#include "engine/database.h"
#include "sql/command.h"

namespace tenon::engine {

// The schema of TEMP tables and views. It is searched first.
inline constexpr std::string_view kTempSchema = "pg_temp";

// A table, or a view that is temporary or reads a session's relation.
struct SessionRelation {
  std::shared_ptr<connectors::SessionTable> table;
  std::optional<catalog::View> view;
};

class SessionState {
 public:
  explicit SessionState(std::shared_ptr<Database> shared)
      : database(std::move(shared)), settings(database->initial_settings()) {}

  std::shared_ptr<Database> database;
  Settings settings;
  std::filesystem::path working_directory = std::filesystem::current_path();
  std::map<catalog::RelationName, SessionRelation> relations;
  std::vector<std::string> notices;
  bool in_transaction = false;
  bool wrote_in_transaction = false;
  bool told_of_session_tables = false;
};

}  // namespace tenon::engine
