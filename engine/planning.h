// Plans a session's query, with the Trino clusters that its catalog has.
#pragma once

#include "engine/session_state.h"

namespace tenon::engine {

void optimise(plan::Plan& plan, SessionState& session, bool is_explained = false);

// True if `error` is that of a cluster which engine auto chose, and the statement should start again without it.
[[nodiscard]] bool falls_back_after(const Error& error, SessionState& session);

}  // namespace tenon::engine
