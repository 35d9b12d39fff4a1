// Carries out bound statements.
#pragma once

#include "engine/name_lookup.h"
#include "engine/session.h"

namespace tenon::engine {

// Runs nothing. Nothing for a command that returns no rows.
[[nodiscard]] std::optional<std::vector<Column>> result_columns(NameLookup& names, sql::Command& command);
[[nodiscard]] std::unique_ptr<Result> run_command(NameLookup& names, sql::Command& command);

}  // namespace tenon::engine
