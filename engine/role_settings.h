// The settings that a role's sessions start with, and the caps that they cannot raise.
#pragma once

#include "engine/session_state.h"

namespace tenon::engine {

// Whether only an administrator may give a role that setting.
[[nodiscard]] bool is_for_administrators(std::string_view setting);
// Call as a session starts. A setting that no longer fits is passed over with a notice.
void apply_role_settings(SessionState& session);
// Takes up the caps of the session's user as they are now.
void refresh_caps(SessionState& session);

// Throws 42501 if `changed` has other caps.
void require_caps_kept(const Settings& settings, const Settings& changed, std::string_view name);
[[nodiscard]] bool exceeds_timeout_cap(const Settings& settings);
// Throws 53400 if the statement that is being started is one too many.
void require_within_max_queries(SessionState& session);

}  // namespace tenon::engine
