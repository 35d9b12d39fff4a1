// The dates and times that jsonpath's datetime() reads from strings.
#pragma once

#include "expression/function.h"
#include "expression/time/template.h"

namespace tenon::expression {

struct PathMoment {
  bool has_date = false;
  bool has_time = false;
  Int128 wall_clock = 0;              // microseconds since 1970, or since midnight
  std::optional<int64_t> utc_offset;  // microseconds east

  // Throws 22007 for a template that the SQL standard does not allow.
  static TimeTemplate checked_template(std::string_view text);
  // The one of ISO 8601's forms that the text may have.
  static TimeTemplate iso_template(std::string_view text);
  static PathMoment read(std::string_view text, const TimeTemplate& layout);

  [[nodiscard]] std::string_view type_name() const;
  [[nodiscard]] std::string text() const;
};

// Nothing where they cannot be compared. Throws 0A000 if that takes the session's zone, unless it `uses_zone`.
[[nodiscard]] std::optional<std::weak_ordering> compare_moments(PathMoment a, PathMoment b, const Context& context,
                                                                bool uses_zone);

}  // namespace tenon::expression
