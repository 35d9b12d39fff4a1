#pragma once

#include <map>

#include "expression/registry.h"

namespace tenon::expression {

// The time zones that a function's argument names. Looking one up reads the zone database, so each is kept.
// A kernel holds one, and copies it for each batch.
class ZoneArgument {
 public:
  ZoneArgument() = default;
  // Looks a constant up at once.
  ZoneArgument(const Binding& binding, size_t position);

  // Takes a zone's name, an abbreviation, or an offset in which POSIX counts hours to the west.
  [[nodiscard]] const TimeZone& named(std::string_view name);

 private:
  std::map<std::string, TimeZone, std::less<>> zones_;
};

// The microseconds east of a zone that is given as an interval.
[[nodiscard]] int64_t offset_of(Interval zone);

}  // namespace tenon::expression
