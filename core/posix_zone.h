// A time zone as POSIX spells it: UTC+3, <+03>-03, or CST6CDT,M3.2.0,M11.1.0. Its hours count to the west.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace tenon {

class PosixZone {
 public:
  [[nodiscard]] static std::optional<PosixZone> parse(std::string_view text);

  // Each takes the seconds since 1970 in UTC.
  [[nodiscard]] int64_t seconds_east(int64_t instant) const { return offsets_[is_summer(instant) ? 1 : 0]; }
  [[nodiscard]] const std::string& abbreviation(int64_t instant) const { return names_[is_summer(instant) ? 1 : 0]; }
  // The same for a wall clock's seconds. A skipped time takes the offset before the change, and a repeated one the
  // offset after it.
  [[nodiscard]] int64_t seconds_east_of_clock(int64_t local) const;

 private:
  struct Change {
    char form = 'M';  // M for a week of a month, J for a day from 1 that skips 29 February, or else a day from 0
    int month = 0;
    int week = 0;
    int day = 0;
    int64_t second = 7200;

    [[nodiscard]] static std::optional<Change> take(std::string_view& text);
    [[nodiscard]] int64_t on_clock(int year) const;
  };

  [[nodiscard]] bool is_summer(int64_t instant) const;

  // Of standard time and of summer time.
  std::array<std::string, 2> names_;
  std::array<int64_t, 2> offsets_{};
  // Into summer time and out of it. Without rules they are those of the United States, as in PostgreSQL.
  std::array<Change, 2> changes_{{{'M', 3, 2}, {'M', 11, 1}}};
};

}  // namespace tenon
