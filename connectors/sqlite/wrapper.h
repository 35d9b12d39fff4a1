#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::sqlite {

[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::sqlite
