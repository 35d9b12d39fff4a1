// The abbreviations of time zones that a text may hold, each with the meaning that PostgreSQL gives it by default.
#pragma once

#include <cstdint>
#include <string_view>

namespace tenon {

struct Abbreviation {
  std::string_view name;  // in capitals
  int32_t seconds_east = 0;
  // If its offset has changed over the years: the zone whose history it follows, in place of `seconds_east`.
  std::string_view zone;
  // It is so widely used for a zone that a file's text which ends in it can be taken for a timestamp.
  bool is_common = false;
};

// Matches in any letter case. Null if there is none.
[[nodiscard]] const Abbreviation* find_abbreviation(std::string_view name);

}  // namespace tenon
