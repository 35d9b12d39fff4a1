#pragma once

#include "vector/nested.h"

namespace tenon {

// The values as text, as they are printed. A cast may differ: that of an inet always shows its netmask.
[[nodiscard]] inline Vector printed(const Vector& values, const TimeZone& zone = {}) {
  const Type& type = values.type();
  return map_stored(values, TypeId::kText,
                    [&](Stored value, std::string& out) { type.operations().print(type, value, zone, out); });
}

}  // namespace tenon
