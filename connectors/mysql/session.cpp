#include "connectors/mysql/session.h"

#include <random>

#include "connectors/mysql/dialect.h"

namespace tenon::connectors::mysql {
namespace {

// A lock of this name tells a session from every other, where its number means another session on another server.
std::string new_lock_name() {
  std::random_device random;
  return fmt::format("'tenon_{:08x}{:08x}{:08x}'", random(), random(), random());
}

std::string schema_sql(const remote::Place& table) {
  return table.schema.empty() ? "DATABASE()" : dialect()->quoted(table.schema);
}

// A lock keeps out no writer on another node of a cluster or of shared storage, and some look-alikes of MySQL take
// none.
bool keeps_writers_out(const remote::QueryRunner& holder, const remote::Place& table) {
  return holder("SHOW VARIABLES WHERE Variable_name IN ('wsrep_on', 'innodb_read_only') AND Value = 'ON'").empty() &&
         !holder(fmt::format("SHOW OPEN TABLES WHERE `Database` = {} AND `Table` = {} AND In_use > 0",
                             schema_sql(table), dialect()->quoted(table.table)))
              .empty();
}

}  // namespace

// The server must wait for a slow reader, refuse what it would have to change, store a key of 0 as 0, and read literals
// as they are written. MariaDB would reuse a subquery's answer for 'a' for 'A', if the outer column ignores case.
std::string start_session(const remote::QueryRunner& ask) {
  ask("SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', autocommit = 1, "
      "sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, max_sort_length = 1024, "
      "net_write_timeout = 86400 /*M!, optimizer_switch = 'subquery_cache=off' */");
  std::string name = new_lock_name();
  try {
    ask(fmt::format("DO GET_LOCK({}, 0)", name));
  } catch (const Error& error) {
    // Some clusters have no named locks. The session then cannot be killed.
    if (error.state().code().starts_with("08")) throw;
  }
  return name;
}

void kill_session(const AskApart& connect, const std::string& name, int tries) noexcept {
  try {
    for (int i = 0; i < tries; ++i) {
      const remote::QueryRunner ask = connect();
      if (ask(fmt::format("SELECT IS_USED_LOCK({})", name)).at(0).at(0).empty()) continue;
      // A proxy may send each statement to another server, so this one finds the number by itself.
      ask(fmt::format("KILL IS_USED_LOCK({})", name));
      return;
    }
  } catch (...) {
    // The server stops by itself when it next writes.
  }
}

Engine engine_of(const remote::QueryRunner& ask, const remote::Place& table) {
  const remote::TextRows rows = ask(
      fmt::format("SELECT t.engine, e.transactions FROM information_schema.tables t JOIN information_schema.engines e "
                  "ON e.engine = t.engine WHERE t.table_schema = {} AND t.table_name = {}",
                  schema_sql(table), dialect()->quoted(table.table)));
  return rows.size() == 1 ? Engine{rows[0][0], rows[0][1] == "YES"} : Engine();
}

// InnoDB cannot hand a snapshot on. But those that begin while the table has a read lock all see the same rows of it,
// as no change of it can commit meanwhile. The lock needs a connection of its own, because beginning a transaction
// would drop it.
std::optional<remote::Snapshot> share_snapshot(const remote::QueryRunner& ask, const AskApart& connect,
                                               const remote::Place& table) {
  if (engine_of(ask, table).name != "InnoDB") return std::nullopt;
  try {
    const remote::QueryRunner holder = connect();
    const std::string name = new_lock_name();
    // Without autocommit, InnoDB takes its own lock on the table too. MySQL lets writers pass a read lock that waits.
    holder("SET autocommit = 0, lock_wait_timeout = 1, innodb_lock_wait_timeout = 1");
    holder(fmt::format("LOCK TABLES {} READ /*M!100300 NOWAIT */", table.sql(*dialect())));
    if (!keeps_writers_out(holder, table)) return std::nullopt;
    holder(fmt::format("DO GET_LOCK({}, 0)", name));
    const auto release = [holder, name](void* /*nothing*/) {
      try {
        holder(fmt::format("DO RELEASE_LOCK({})", name));
      } catch (...) {
        // The connection is lost, and its locks with it.
      }
    };
    remote::Snapshot snapshot{name, std::shared_ptr<void>(nullptr, release)};
    join_snapshot(ask, table, name);
    return snapshot;
  } catch (const Error&) {
    // The user has no right to lock the table, or it is being written.
    ask("ROLLBACK");
    ask("SET lock_wait_timeout = DEFAULT");
    return std::nullopt;
  }
}

void set_next_level(const remote::QueryRunner& ask, remote::Level level) {
  if (level == remote::Level::kServersOwn) return;
  // Without it, a write acts on a row that is newer than the snapshot. MySQL has no such setting.
  if (!ask("SHOW VARIABLES LIKE 'innodb_snapshot_isolation'").empty())
    ask(fmt::format("SET innodb_snapshot_isolation = {}", level == remote::Level::kRepeatableRead));
  ask(fmt::format("SET TRANSACTION ISOLATION LEVEL {}",
                  level == remote::Level::kRepeatableRead ? "REPEATABLE READ" : "READ COMMITTED"));
}

// Reading the table keeps it from being replaced. The name is taken after the read lock and given up before it, so a
// session that finds it is on the same server, and has begun in time.
void join_snapshot(const remote::QueryRunner& ask, const remote::Place& table, const std::string& name) {
  ask("SET lock_wait_timeout = 1");
  ask("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  ask("START TRANSACTION WITH CONSISTENT SNAPSHOT");
  ask(fmt::format("SELECT 1 FROM {} LIMIT 0", table.sql(*dialect())));
  ask("SET lock_wait_timeout = DEFAULT");
  if (ask(fmt::format("SELECT IS_USED_LOCK({})", name)).at(0).at(0).empty())
    throw Error(SqlState::kObjectNotInPrerequisiteState, "the snapshot can no longer be shared");
}

}  // namespace tenon::connectors::mysql
