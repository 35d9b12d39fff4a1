#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::postgres {

[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::postgres
