#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace tenon::sql {

struct Hint {
  plan::JoinHint join;  // its relations are not yet known
  std::vector<std::string> aliases;
  std::optional<plan::LookupProperties> lookup;
};

// The text of a /*+ … */ comment. `offset` is where it starts, for errors.
[[nodiscard]] std::vector<Hint> parse_hints(std::string_view text, int offset);

}  // namespace tenon::sql
