// to_char for timestamps and intervals.
#include "core/print.h"
#include "core/zone_abbreviations.h"
#include "expression/families.h"
#include "expression/functions/template_text.h"
#include "expression/time/calendar.h"
#include "expression/time/intervals.h"
#include "expression/time/template.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum TimeField;
using std::string_view;

// An interval's `date` holds its years, months and days, which may be zero or negative, as may its `time`.
struct Moment {
  bool is_interval = false;
  CivilDate date{};
  int64_t days = 0;  // since 1970
  int64_t time = 0;
  int64_t utc_offset = 0;  // in microseconds
};

Moment moment_of(int64_t local, int64_t utc_offset) {
  const int64_t days = floor_divide(local, kMicrosPerDay);
  return {false, civil_from_days(days), days, floor_modulo(local, kMicrosPerDay), utc_offset};
}

Moment moment_of(Interval interval) {
  const int64_t months = int64_t{interval.months} - 1;
  const CivilDate first{static_cast<int32_t>(floor_divide(months, 12)),
                        static_cast<int32_t>(floor_modulo(months, 12)) + 1, 1};
  return {true,
          {interval.months / 12, interval.months % 12, interval.days},
          days_from_civil(first) + interval.days - 1,
          interval.micros};
}

int64_t printed_year(const Moment& moment, int32_t year) { return moment.is_interval || year > 0 ? year : 1 - year; }

int64_t days_into_year(const Moment& moment) {
  if (!moment.is_interval) return day_of_year(moment.days);
  return (int64_t{moment.date.year} * 12 + moment.date.month) * kDaysInMonth + moment.date.day;
}

int64_t number_of(const TimePart& part, const Moment& moment) {
  const auto last_digits = [&](int64_t year) {
    return part.width == 4 ? year : year % static_cast<int64_t>(kPowersOfTen[part.width]);
  };
  const int64_t hour = moment.time / kMicrosPerHour;
  switch (part.field) {
    case kHour12: return hour % 12 == 0 ? 12 : hour % 12;
    case kHour24: return hour;
    case kMinute: return moment.time / kMicrosPerMinute % 60;
    case kSecond: return moment.time / kMicrosPerSecond % 60;
    case kSecondOfDay: return moment.time / kMicrosPerSecond;
    case kYear:
    case kYearWithComma: return last_digits(printed_year(moment, moment.date.year));
    case kIsoYear: return last_digits(printed_year(moment, iso_week_of(moment.days).year));
    case kCentury: return moment.is_interval ? moment.date.year / 100 : era_number(moment.date.year, 100);
    case kQuarter: return (moment.date.month - 1) / 3 + 1;
    case kMonth: return moment.date.month;
    case kWeekOfYear: return (days_into_year(moment) - 1) / 7 + 1;
    case kWeekOfMonth: return (int64_t{moment.date.day} - 1) / 7 + 1;
    case kIsoWeek: return iso_week_of(moment.days).week;
    case kDayOfYear: return days_into_year(moment);
    case kIsoDayOfYear: return (iso_week_of(moment.days).week - 1) * 7 + iso_day_of_week(moment.days);
    case kDayOfMonth: return moment.date.day;
    case kJulianDay: return moment.days + kJulianDayOfEpoch;
    case kDayOfWeek: return day_of_week(moment.days) + 1;
    case kIsoDayOfWeek: return iso_day_of_week(moment.days);
    case kZoneMinute: return std::abs(moment.utc_offset) / kMicrosPerMinute % 60;
    default: return moment.time % kMicrosPerSecond / static_cast<int64_t>(kPowersOfTen[6 - part.width]);
  }
}

void append_number(std::string& out, const TimePart& part, const Moment& moment) {
  if (part.field == kQuarter && moment.date.month == 0) return;
  const size_t start = out.size();
  const int64_t number = number_of(part, moment);
  const bool is_fraction = part.field >= kMillisecond && part.field <= kFraction;
  int width =
      part.field == kSecondOfDay || (part.unpadded && !is_fraction && part.field != kZoneMinute) ? 0 : part.width;
  if (number < 0) {
    out += '-';
    // In these the sign takes the place of a digit.
    if (is_fraction || part.field == kIsoYear || part.field >= kWeekOfYear) --width;
  }
  if (part.field == kYearWithComma) {
    append_integer(out, std::abs(number) / 1000);
    append_padded(out += ',', std::abs(number) % 1000, 3);
  } else {
    append_padded(out, std::abs(number), std::max(width, 0));
  }
  if (part.ordinal != Ordinal::kNone && part.field != kZoneMinute) {
    out += ordinal_suffix(string_view(out).substr(start), part.ordinal == Ordinal::kCapitals);
  }
}

// In the letter case of the pattern: MONTH, Month or month.
void append_name(std::string& out, const TimePart& part, string_view name, int padded_width = 0) {
  const bool small = part.text[0] >= 'a';
  const bool capitals = !small && part.text[1] < 'a';
  for (const char c : name) out += !is_letter(c) ? c : static_cast<char>(small ? c | 0x20 : (capitals ? c & ~0x20 : c));
  if (!part.unpadded) out.append(std::max<int64_t>(padded_width - std::ssize(name), 0), ' ');
}

void append_offset(std::string& out, const TimePart& part, int64_t offset) {
  const int64_t minutes = std::abs(offset) / kMicrosPerMinute;
  append_padded(out += offset < 0 ? '-' : '+', minutes / 60, part.field == kZoneOffset && part.unpadded ? 0 : 2);
  if (part.field == kZoneOffset && offset % kMicrosPerHour != 0) append_padded(out += ':', minutes % 60, 2);
}

void append_roman_month(std::string& out, const TimePart& part, CivilDate date) {
  if (date.month == 0 && date.year == 0) return;
  // An interval's negative months count back from the end of the year.
  const int month = date.month > 0 ? date.month : (date.month < 0 ? 13 + date.month : (date.year > 0 ? 12 : 1));
  append_name(out, part, roman_numeral(month), part.width);
}

bool needs_calendar(TimeField field) { return field >= kDayOfWeek && field != kMeridiem && field != kRomanMonth; }

// `zone_name` is called only if the template asks for it.
template <typename ZoneName>
void print(std::string& out, const TimeTemplate& layout, const Moment& moment, const ZoneName& zone_name) {
  for (const TimePart& part : layout.parts) {
    if (moment.is_interval && needs_calendar(part.field)) {
      throw Error(SqlState::kInvalidDatetimeFormat, "invalid format specification for an interval value")
          .detail("An interval has no \"{}\".", part.text);
    }
    const bool dotted = part.width == 4;
    switch (part.field) {
      case kLiteral:
      case kSeparator: out += part.text; break;
      case kFixed: break;
      case kZoneHour:
      case kZoneOffset: append_offset(out, part, moment.utc_offset); break;
      case kZoneName: append_name(out, part, zone_name()); break;
      case kMeridiem:
        append_name(out, part,
                    moment.time / kMicrosPerHour % 24 >= 12 ? (dotted ? "P.M." : "PM") : (dotted ? "A.M." : "AM"));
        break;
      case kEra:
        append_name(out, part, moment.date.year > 0 ? (dotted ? "A.D." : "AD") : (dotted ? "B.C." : "BC"));
        break;
      case kMonthName:
      case kDayName: {
        const string_view name =
            part.field == kDayName ? kDayNames[day_of_week(moment.days)] : kMonthNames[moment.date.month - 1];
        append_name(out, part, name.substr(0, part.width), part.localized ? 0 : part.width);
        break;
      }
      case kRomanMonth: append_roman_month(out, part, moment.date); break;
      default: append_number(out, part, moment);
    }
  }
  check_text_size(out.size());
}

Moment moment_at(const Vector& values, size_t row, const TimeZone& zone) {
  if (values.type().id == TypeId::kInterval) return moment_of(values.data<Interval>()[row]);
  const int64_t value = values.data<int64_t>()[row];
  const int64_t local = values.type().id == TypeId::kTimestampTz ? zone.to_local(value) : value;
  return moment_of(local, local - value);
}

Vector to_char(const Call& call) {
  const Vector& values = call.args[0];
  std::string text;
  ZoneAbbreviations abbreviations;
  return map_with_template<TimeTemplate>(
      call, [&](const TimeTemplate& layout, size_t row) -> std::optional<string_view> {
        if (layout.is_empty || (values.type().id != TypeId::kInterval && is_infinite(values.data<int64_t>()[row])))
          return std::nullopt;
        text.clear();
        print(text, layout, moment_at(values, row, call.context.zone), [&]() -> std::string {
          if (values.type().id != TypeId::kTimestampTz) return {};
          if (!abbreviations) abbreviations = abbreviations_of(call.context.zone);
          return abbreviations(values.data<int64_t>()[row]);
        });
        return text;
      });
}

}  // namespace

void add_time_printing(Registry& registry) {
  for (const TypeId id : {TypeId::kTimestampTz, TypeId::kTimestamp, TypeId::kInterval}) {
    registry.add("to_char", "a date, time, interval or number as text, by a [template](sql.md#templates)",
                 {overload({id, TypeId::kText}, TypeId::kText, Kernel(to_char))});
  }
}

}  // namespace tenon::expression
