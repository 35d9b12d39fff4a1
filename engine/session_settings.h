// Settings as one session may see and change them.
#pragma once

#include "engine/session_state.h"

namespace tenon::engine {

// Both go by the newest catalog.
[[nodiscard]] bool is_administrator(const SessionState& session);
// Throws 42501 for anyone else. `action` is like "set a directory".
void require_administrator(const SessionState& session, std::string_view action);
// Takes up what other sessions have made of the process's settings.
void refresh_process_settings(SessionState& session);
void apply_setting(SessionState& session, std::string_view name, std::string_view value);
void reset_settings(SessionState& session);
// To what they have been before.
void restore_settings(SessionState& session, const Settings& settings);
// Whether only an administrator may see or change it.
[[nodiscard]] bool is_directory_setting(const SettingInfo& info);

}  // namespace tenon::engine
