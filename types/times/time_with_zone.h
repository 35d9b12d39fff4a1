#pragma once

#include "core/calendar.h"
#include "core/time_zone.h"

namespace tenon {

// A value of the type time with time zone.
struct TimeWithZone {
  int64_t micros;
  int32_t seconds_east;

  // That of an instant in a zone.
  [[nodiscard]] static TimeWithZone at(int64_t instant, const TimeZone& zone);
  // Values compare by their time in UTC, and then by how far west they are. So those are the high and the low bits.
  [[nodiscard]] int64_t pack() const {
    return (micros - seconds_east * kMicrosPerSecond) * kZones + (kZones / 2 - seconds_east);
  }
  [[nodiscard]] static TimeWithZone unpack(int64_t stored) {
    const auto east = static_cast<int32_t>(kZones / 2 - floor_modulo(stored, kZones));
    return {floor_divide(stored, kZones) + east * kMicrosPerSecond, east};
  }
  // The same moment of the day at another offset. Throws 22009 for one of a day or more.
  [[nodiscard]] TimeWithZone moved_to(int64_t micros_east) const;

 private:
  static constexpr int64_t kZones = 1 << 18;
};

}  // namespace tenon
