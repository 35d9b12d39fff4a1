#pragma once

#include "connectors/postgres/client.h"

namespace tenon::connectors::postgres {

// As TargetConnection::write.
remote::Written write_rows(Client& client, const remote::Write& write, const Batch& rows);

}  // namespace tenon::connectors::postgres
