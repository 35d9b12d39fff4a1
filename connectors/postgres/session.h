// What is said to a PostgreSQL server in the same words through libpq and through ODBC.
#pragma once

#include "connectors/remote/connection.h"

namespace tenon::connectors::postgres {

[[nodiscard]] remote::TargetFacts describe_target(const remote::QueryRunner& ask, const remote::Place& place);

// Each is the first work of a transaction. They are those of remote::Connection.
[[nodiscard]] std::optional<remote::Snapshot> share_snapshot(const remote::QueryRunner& ask,
                                                             const remote::Place& table);
void hold_tables(const remote::QueryRunner& ask, std::span<const std::string> queries);
void join_snapshot(const remote::QueryRunner& ask, const remote::Place& table, const std::string& name);

// The same query, which fails on the server for a value that is too long for the statement's memory, as the client
// library would take all of it before Tenon could refuse.
[[nodiscard]] std::string with_length_guards(const std::string& sql, const std::vector<Column>& columns,
                                             bool gives_times_as_text = false);
// The memory error, if `error` is from such a guard.
[[nodiscard]] Error with_guard_explained(const Error& error);

}  // namespace tenon::connectors::postgres
