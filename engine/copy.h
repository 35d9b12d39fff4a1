#pragma once

#include "engine/session_state.h"

namespace tenon::engine {

// Runs the query into its file, and returns the command tag.
[[nodiscard]] std::string copy_to_file(sql::Copy& copy, const SessionState& session,
                                       std::shared_ptr<const Cancellation> cancellation);

}  // namespace tenon::engine
