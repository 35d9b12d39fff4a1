#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::odbc {

[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::odbc
