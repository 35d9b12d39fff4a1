#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::postgres {

inline constexpr std::string_view kKind = "a PostgreSQL";

[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::postgres
