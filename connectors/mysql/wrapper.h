#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::mysql {

[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::mysql
