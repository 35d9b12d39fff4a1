// What is said to a MySQL server in the same words through its own client library and through ODBC.
#pragma once

#include "connectors/remote/connection.h"

namespace tenon::connectors::mysql {

// Opens one more connection to the same address, which lasts as long as the result. It may reach another server.
using AskApart = std::function<remote::QueryRunner()>;

inline constexpr std::chrono::seconds kBriefTimeout{2};
// Behind a load balancer, it takes some connections to reach the same server again.
inline constexpr int kKillTries = 4;

// Makes the settings that Tenon's SQL relies on. Gives a name by which only this session is known.
[[nodiscard]] std::string start_session(const remote::QueryRunner& ask);
// Ends that session, if one of so many new connections reaches its server.
void kill_session(const AskApart& connect, const std::string& name, int tries = kKillTries) noexcept;

// The table's storage engine, and whether that has transactions. A view has neither.
struct Engine {
  std::string name;
  bool rolls_back = false;
};
[[nodiscard]] Engine engine_of(const remote::QueryRunner& ask, const remote::Place& table);

// Those of remote::Connection.
[[nodiscard]] std::optional<remote::Snapshot> share_snapshot(const remote::QueryRunner& ask, const AskApart& connect,
                                                             const remote::Place& table);
// That of the next transaction.
void set_next_level(const remote::QueryRunner& ask, remote::Level level);
void join_snapshot(const remote::QueryRunner& ask, const remote::Place& table, const std::string& name);

}  // namespace tenon::connectors::mysql
