#include "expression/time/intervals.h"

#include <cmath>

#include "expression/time/calendar.h"

namespace tenon::expression {
namespace {

double to_millionths(double value) { return std::nearbyint(value * 1e6) / 1e6; }

// Fractions flow downward only: of a month to days, and of a day to time.
Interval from_fractional(double months, double days, double micros) {
  constexpr double kSecondsPerDay = 86'400;
  if (!(std::abs(months) + std::abs(days) + std::abs(micros) < 1e30)) {
    throw Error(SqlState::kDatetimeFieldOverflow, "interval out of range");
  }
  const double month_days = to_millionths((months - std::trunc(months)) * kDaysInMonth);
  double seconds = to_millionths((days - std::trunc(days) + month_days - std::trunc(month_days)) * kSecondsPerDay);
  const double carried_days = std::trunc(seconds / kSecondsPerDay);
  seconds -= carried_days * kSecondsPerDay;
  return checked_interval(static_cast<Int128>(months),
                          static_cast<Int128>(std::trunc(days) + std::trunc(month_days) + carried_days),
                          static_cast<Int128>(std::nearbyint(micros + seconds * 1e6)));
}

}  // namespace

Interval negate(Interval a) { return checked_interval(-Int128{a.months}, -Int128{a.days}, -Int128{a.micros}); }

Interval add(Interval a, Interval b) {
  return checked_interval(Int128{a.months} + b.months, Int128{a.days} + b.days, Int128{a.micros} + b.micros);
}

Interval subtract(Interval a, Interval b) {
  return checked_interval(Int128{a.months} - b.months, Int128{a.days} - b.days, Int128{a.micros} - b.micros);
}

Interval multiply(Interval a, double factor) {
  return from_fractional(a.months * factor, a.days * factor, static_cast<double>(a.micros) * factor);
}

Interval divide(Interval a, double divisor) {
  if (divisor == 0) throw Error(SqlState::kDivisionByZero, "division by zero");
  return from_fractional(a.months / divisor, a.days / divisor, static_cast<double>(a.micros) / divisor);
}

}  // namespace tenon::expression
