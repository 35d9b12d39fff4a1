#pragma once

#include <functional>

#include "core/time_zone.h"

namespace tenon {

// Gives what a zone's clock is called at an instant in UTC: CET in winter, CEST in summer.
using ZoneAbbreviations = std::function<std::string(int64_t)>;
[[nodiscard]] ZoneAbbreviations abbreviations_of(const TimeZone& zone);

}  // namespace tenon
