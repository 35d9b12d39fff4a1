#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::mysql {

inline constexpr std::string_view kKind = "a MySQL";

[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::mysql
