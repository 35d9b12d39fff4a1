#pragma once

#include "connectors/remote/server.h"
#include "engine/copy_streams.h"
#include "engine/database.h"
#include "engine/pg_catalog/oids.h"
#include "engine/tables/used_sequences.h"
#include "engine/transaction/transaction.h"
#include "engine/view_shapes.h"
#include "sql/command.h"

namespace tenon::engine {

// The schema of TEMP tables and views. It is searched first.
inline constexpr std::string_view kTempSchema = "pg_temp";

class Cursor;
class RunningQuery;
class SettingCalls;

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

  SessionState(const SessionState&) = delete;
  SessionState& operator=(const SessionState&) = delete;

  [[nodiscard]] bool in_transaction() const { return transaction.block() == Transaction::Block::kExplicit; }
  // Otherwise it is the catalog's owner, whom no grant binds.
  [[nodiscard]] bool has_role() const { return login.role_id || !settings.role.empty(); }

  std::shared_ptr<Database> database;
  Login login;
  std::shared_ptr<MemoryPool> memory;  // its user's
  Settings settings;
  Settings reset_settings;  // what RESET goes back to
  std::filesystem::path working_directory = std::filesystem::current_path();
  Transaction transaction{*this};
  std::shared_ptr<UsedSequences> sequences = std::make_shared<UsedSequences>();
  std::map<std::string, sql::Prepare> prepared;  // by PREPARE
  std::vector<std::string> notices;
  CopyStreams* copy_streams = nullptr;
  bool booleans_are_bits = false;
  // Drops the front end's prepared statement of that name, or all for an empty one. False if there is none.
  std::function<bool(const std::string&)> deallocate = [](const std::string& name) { return name.empty(); };
  // Called before a statement writes what no ROLLBACK undoes, such as a file.
  std::function<void()> before_write = [] {};
  // Called before the commit of a change that outlasts the session. Its receipt will lie beside that foreign table or,
  // without one, in the catalog.
  std::function<void(const catalog::Relation*)> before_commit = [](const catalog::Relation* /*table*/) {};
  std::string receipt;  // see Session::set_receipt

  // These belong to the statement that was started last.
  int64_t query_id = 0;  // in the Activity
  std::shared_ptr<exec::Progress> progress = std::make_shared<exec::Progress>();
  bool has_lasting_effect = false;  // it has changed something which outlasts the session
  bool writes_outside = false;      // it will have done so once its transaction commits
  Offload offload;
  std::shared_ptr<SettingCalls> setting_calls;  // null unless it names set_config

  KnownOids known_oids;
  ViewShapes view_shapes;
  // Of tenon apply: every table that it makes is one that Tenon keeps.
  bool is_applying = false;
  bool is_rehearsing = false;  // on a copy of the catalog, so no materialized view fetches rows
  // While that reads its file: the catalog whose passwords stand in for those that the file leaves out.
  std::shared_ptr<const catalog::Snapshot> applied_to;
  std::set<RunningQuery*> open_queries;                    // those that read a server
  std::map<std::string, std::shared_ptr<Cursor>> cursors;  // last, because their queries use the rest
};

}  // namespace tenon::engine
