#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::iceberg {

// Its servers are REST catalogs.
[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::iceberg
