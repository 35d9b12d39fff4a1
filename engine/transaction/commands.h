// BEGIN, COMMIT and their kin, and SET, which they undo.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

// Returns the command tag.
std::string run_transaction_command(SessionState& session, const sql::Transaction& command);
// A reader's snapshot already keeps its tables as they are, so this only checks that they are there.
void lock_tables(NameLookup& names, const sql::LockTables& request);
// Throws 25006 in a read-only transaction.
void require_writable(const SessionState& session);
// Throws 25001 in a block.
void require_no_block(const SessionState& session, std::string_view statement);
// SET, SET LOCAL or RESET of one setting.
void run_set(SessionState& session, const sql::Set& set);

}  // namespace tenon::engine
