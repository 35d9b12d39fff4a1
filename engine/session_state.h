#pragma once

#include "connectors/remote/server.h"
#include "engine/database.h"
#include "engine/session_relations.h"
#include "engine/view_shapes.h"
#include "sql/command.h"

namespace tenon::engine {

// The schema of TEMP tables and views. It is searched first.
inline constexpr std::string_view kTempSchema = "pg_temp";

class Cursor;

// A transaction's start, or a savepoint in it. Nothing can be undone, so all that matters is whether there is need to.
struct Savepoint {
  std::string name;
  bool wrote_since = false;
};

// What engine auto has done for one statement.
struct Offload {
  std::vector<std::shared_ptr<const connectors::remote::Server>> clusters;  // that it has chosen
  std::string failure;                                                      // that it has fallen back after
};

class SessionState {
 public:
  SessionState(std::shared_ptr<Database> shared, Login given)
      : database(std::move(shared)),
        login(std::move(given)),
        memory(database->memory_of(login)),
        settings(database->initial_settings()),
        reset_settings(settings) {}

  [[nodiscard]] bool in_transaction() const { return !savepoints.empty(); }

  std::shared_ptr<Database> database;
  Login login;
  std::shared_ptr<MemoryPool> memory;  // its user's
  Settings settings;
  Settings reset_settings;  // what RESET goes back to
  std::filesystem::path working_directory = std::filesystem::current_path();
  SessionRelations relations;
  std::vector<std::string> notices;
  std::vector<Savepoint> savepoints;
  std::map<std::string, std::string> before_set_local;  // the settings to go back to when the transaction ends
  // Drops the front end's prepared statement of that name, or all for an empty one. False if there is none.
  std::function<bool(const std::string&)> deallocate = [](const std::string& name) { return name.empty(); };
  // Called before a statement writes to a file or a database.
  std::function<void()> before_write = [] {};
  int64_t query_id = 0;  // in the Activity, of the statement that is being started
  std::shared_ptr<exec::Progress> progress = std::make_shared<exec::Progress>();  // of the same
  bool has_left_mark = false;  // that statement has changed something which outlasts the session
  std::string receipt;         // see Session::set_receipt
  Offload offload;             // of the same
  ViewShapes view_shapes;
  bool told_of_session_tables = false;
  std::map<std::string, std::shared_ptr<Cursor>> cursors;  // last, because their queries use the rest
};

}  // namespace tenon::engine
