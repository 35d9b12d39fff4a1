#pragma once

#include "connectors/remote/server.h"

namespace tenon::connectors::trino {

inline constexpr std::string_view kWrapperName = "trino";

[[nodiscard]] const Wrapper& wrapper();
// `definition` is of a server with this wrapper.
[[nodiscard]] std::shared_ptr<const remote::Server> open_server(const TableDefinition& definition);
// With the cluster's release in its traits, as a table of the cluster has it. The release is 0 if the cluster does not
// answer: a query that is then sent fails in its own time, and so can fall back. The thread must work for a statement.
[[nodiscard]] std::shared_ptr<const remote::Dialect> dialect_of(std::shared_ptr<const remote::Server> cluster);
[[nodiscard]] bool is_cluster(const remote::Server& server);
// Whether the two servers' options name one cluster and one login, so that a query can join their catalogs.
[[nodiscard]] bool is_same_cluster(Options first, Options second);

}  // namespace tenon::connectors::trino
