#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::files {

[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::files
