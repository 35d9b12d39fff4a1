#include "expression/json_path/moment.h"

#include "expression/time/reading.h"
#include "types/json/to_json.h"
#include "types/times/datetime.h"

namespace tenon::expression {
namespace {

bool is_zone_field(TimeField field) { return field >= TimeField::kZoneMinute && field <= TimeField::kZoneName; }

bool is_clock_field(TimeField field) {
  return (field >= TimeField::kHour12 && field <= TimeField::kSecondOfDay) || field == TimeField::kMeridiem;
}

bool is_date_field(TimeField field) {
  return field > TimeField::kFixed && !is_clock_field(field) && !is_zone_field(field);
}

int64_t offset_in_session(const PathMoment& moment, const Context& context) {
  if (!moment.has_date) return context.zone.to_local(context.transaction_time) - context.transaction_time;
  // No offset changes the order of a date that lies past every timestamp.
  if (!is_valid_timestamp(moment.wall_clock)) return 0;
  const auto local = static_cast<int64_t>(moment.wall_clock);
  return local - context.zone.to_utc(local);
}

}  // namespace

TimeTemplate PathMoment::checked_template(std::string_view text) {
  TimeTemplate layout(text);
  layout.is_exact = true;
  for (const TimePart& part : layout.parts) {
    if (part.field == TimeField::kSeparator && part.text.find_first_not_of("-./,':; ") != std::string::npos)
      throw Error(SqlState::kInvalidDatetimeFormat, "invalid datetime format separator: \"{}\"", part.text);
  }
  return layout;
}

TimeTemplate PathMoment::iso_template(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  constexpr size_t kLongest = 100;
  text = trim_blanks(text).substr(0, kLongest);
  const size_t colon = text.find(':');
  if (colon == kNone) return checked_template("YYYY-MM-DD");
  std::string layout = text.find('-') > colon ? "" : (text.find('T') < colon ? "YYYY-MM-DD\"T\"" : "YYYY-MM-DD ");
  layout += text.find('.', colon) == kNone ? "HH24:MI:SS" : "HH24:MI:SS.US";
  if (const size_t sign = text.find_first_of("+- ", colon); sign != kNone)
    layout += text.find(':', sign) == kNone ? "TZH" : "TZH:TZM";
  return checked_template(layout);
}

PathMoment PathMoment::read(std::string_view text, const TimeTemplate& layout) {
  const auto has = [&](bool (*is_of_kind)(TimeField)) {
    return std::ranges::any_of(layout.parts, is_of_kind, &TimePart::field);
  };
  const WallClock clock = read_wall_clock(text, layout);
  PathMoment moment{has(is_date_field), has(is_clock_field), clock.time, clock.utc_offset};
  if (!moment.has_time && (!moment.has_date || moment.utc_offset)) {
    throw Error(SqlState::kInvalidDatetimeFormat, "datetime format is {}",
                moment.has_date ? "zoned but not timed" : "not dated and not timed");
  }
  if (moment.has_date) moment.wall_clock += Int128{clock.date} * kMicrosPerDay;
  if (moment.has_date && moment.has_time) static_cast<void>(checked_timestamp(moment.wall_clock));
  return moment;
}

std::string_view PathMoment::type_name() const {
  if (!has_time) return "date";
  if (has_date) return utc_offset ? "timestamp with time zone" : "timestamp without time zone";
  return utc_offset ? "time with time zone" : "time without time zone";
}

std::string PathMoment::text() const {
  std::string out;
  if (!has_time) {
    append_date(out, static_cast<int32_t>(wall_clock / kMicrosPerDay));
    return out;
  }
  append_timestamp(out, static_cast<int64_t>(wall_clock),
                   utc_offset ? std::optional<int32_t>(*utc_offset / kMicrosPerSecond) : std::nullopt);
  make_iso_timestamp(out);
  return has_date ? out : out.substr(out.find('T') + 1);
}

std::optional<std::weak_ordering> compare_moments(PathMoment a, PathMoment b, const Context& context, bool uses_zone) {
  if (a.has_date != b.has_date) return std::nullopt;
  if (a.utc_offset.has_value() != b.utc_offset.has_value()) {
    PathMoment& local = a.utc_offset ? b : a;
    if (!uses_zone) {
      throw Error(SqlState::kFeatureNotSupported, "cannot convert value from {} without time zone usage",
                  local.type_name())
          .hint("Use the function whose name ends in _tz.");
    }
    local.utc_offset = offset_in_session(local, context);
  }
  // Of two times at one instant, that of the zone further west is the later.
  const auto rank = [](const PathMoment& moment) {
    const int64_t offset = moment.utc_offset.value_or(0);
    return std::pair(moment.wall_clock - offset, moment.has_date ? 0 : -offset);
  };
  return rank(a) <=> rank(b);
}

}  // namespace tenon::expression
