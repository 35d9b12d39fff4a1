#pragma once

#include "connectors/remote/connection.h"
#include "connectors/sqlite/schema.h"

namespace tenon::connectors::sqlite {

// `schema` is the table's, without columns if that is still to be created. It outlives the result.
[[nodiscard]] std::unique_ptr<remote::TargetConnection> make_target(std::shared_ptr<Database> database, Schema schema);

}  // namespace tenon::connectors::sqlite
