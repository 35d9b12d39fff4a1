// The log: lines on standard error, as many as the setting `tracing` asks for.
#pragma once

#include <string_view>

#include "core/settings.h"

namespace tenon {

struct Log {
  Tracing tracing = Tracing::kNormal;

  // `level` is the least setting that shows the line.
  void write(Tracing level, std::string_view line) const noexcept;
};

}  // namespace tenon
