#pragma once

#include "connectors/delta/log_files.h"
#include "connectors/lake/snapshot.h"

namespace tenon::connectors::delta {

// The table that a checkpoint and the commits after it make. `shown` is its folder's name in messages.
[[nodiscard]] lake::Snapshot replay(const LogFiles& log, lake::Paths paths, const std::string& shown);

}  // namespace tenon::connectors::delta
