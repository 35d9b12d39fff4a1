#include "core/log.h"

#include <cstdio>

namespace tenon {

void Log::write(Tracing level, std::string_view line) const noexcept {
  if (tracing >= level) std::fprintf(stderr, "LOG:  %.*s\n", static_cast<int>(line.size()), line.data());
}

}  // namespace tenon
