// Statements that write a file, or send one to the client.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// Returns the command tag.
[[nodiscard]] std::string copy_to(NameLookup& names, sql::Copy& copy);
// Replaces a file, as COPY does, with `text`.
void write_report(SessionState& session, const std::string& path, std::string_view text);

}  // namespace tenon::engine
