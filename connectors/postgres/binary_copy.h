#pragma once

#include "connectors/postgres/client.h"

namespace tenon::connectors::postgres {

// Reads the COPY … TO STDOUT (FORMAT binary) that `client` has started. Each column has exactly its type there.
[[nodiscard]] remote::Cursor read_binary_copy(Client& client, std::vector<Column> columns);

}  // namespace tenon::connectors::postgres
