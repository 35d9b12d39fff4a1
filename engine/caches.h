// Caches as SQL sees them: the schema `tenon`'s views, and the procedures on persistent Lookups.
#pragma once

#include "engine/session_state.h"

namespace tenon::engine {

inline constexpr std::string_view kSystemSchema = "tenon";

// Where persistent Lookups lie: the first of `named`, else of cache_directory, else beside the catalog's file, else in
// the user's cache folder. Only the last two are made if they are missing, and only with `create`.
[[nodiscard]] std::filesystem::path lookup_directory(const SessionState& session,
                                                     const std::optional<std::string>& named, bool create);
// Removes what killed processes left in the session's directories.
void clean_directories(const SessionState& session);

// Null if there is no such view.
[[nodiscard]] std::shared_ptr<const connectors::Table> read_system_view(const SessionState& session,
                                                                        std::string_view view);
void call_procedure(const sql::Call& call, SessionState& session);

}  // namespace tenon::engine
