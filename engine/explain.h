#pragma once

#include "exec/environment.h"

namespace tenon::engine {

// The plan as lines of a tree, or as one JSON text. `ran` holds the measurements for ANALYZE, and is null without.
[[nodiscard]] std::vector<std::string> explain(const plan::Plan& plan, exec::Environment* ran, bool json);

}  // namespace tenon::engine
