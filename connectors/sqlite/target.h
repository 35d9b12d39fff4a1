#pragma once

#include "connectors/remote/connection.h"
#include "connectors/sqlite/database.h"

namespace tenon::connectors::sqlite {

[[nodiscard]] std::unique_ptr<remote::TargetConnection> make_target(std::unique_ptr<Database> database);

}  // namespace tenon::connectors::sqlite
