// The table tenon_loads, which lies beside a target and has the id of each load that a workflow has committed.
#pragma once

#include "connectors/remote/sql_target.h"

namespace tenon::connectors::remote {

// Begins a transaction and stores `id` in it. False, with no transaction open, if the id is there already.
// The id is the table's key, so this waits for a killed process's commit that the server has not yet finished.
[[nodiscard]] bool begin_with_receipt(const TargetAccess& access, const Place& target, const std::string& id);
// Within a transaction that is open, where the table exists.
void insert_receipt(TargetConnection& connection, const Place& target, const std::string& id);
void remove_receipt(const TargetAccess& access, const Place& target, const std::string& id);

}  // namespace tenon::connectors::remote
