#pragma once

#include "connectors/remote/server.h"

namespace tenon::connectors::trino {

inline constexpr std::string_view kWrapperName = "trino";

[[nodiscard]] const Wrapper& wrapper();
// `definition` is of a server with this wrapper.
[[nodiscard]] std::shared_ptr<const remote::Server> open_server(const TableDefinition& definition);
[[nodiscard]] bool is_cluster(const remote::Server& server);
// Whether the two servers' options name one cluster and one login, so that a query can join their catalogs.
[[nodiscard]] bool is_same_cluster(Options first, Options second);

}  // namespace tenon::connectors::trino
