#pragma once

#include "types/operations.h"

namespace tenon {

struct PathToken {
  enum class Kind : uint8_t { kSymbol, kWord, kString, kVariable, kInteger, kNumber, kEnd };

  Kind kind;
  std::string text;  // without quotes or escapes
};

// The last is kEnd.
[[nodiscard]] std::vector<PathToken> path_tokens(std::string_view text);

}  // namespace tenon
