#pragma once

#include "connectors/registry.h"

namespace tenon::connectors::rest {

// The option `path` of its tables is a part of a URL, and names no file.
inline constexpr std::string_view kWrapperName = "rest";

[[nodiscard]] const Wrapper& wrapper();

}  // namespace tenon::connectors::rest
