// Each statement commits by itself, so a transaction only keeps its mode, its cursors, and whether it has written.
#pragma once

#include "engine/session_state.h"

namespace tenon::engine {

// Returns the command tag. Throws 0A000 where a write would have to be undone.
std::string run_transaction_command(SessionState& session, const sql::Transaction& command);
// Throws 25006 in a read-only transaction.
void require_writable(const SessionState& session);
void note_write(SessionState& session);
// SET, SET LOCAL or RESET of one setting.
void run_set(SessionState& session, const sql::Set& set);

}  // namespace tenon::engine
