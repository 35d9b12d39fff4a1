#include "planner/federation/dialects/postgres_times.h"

#include <ranges>
#include <utility>

#include "connectors/remote/sql_scan.h"
#include "core/statement_context.h"
#include "planner/federation/dialects/standard.h"
#include "types/times/datetime.h"

namespace tenon::planner::federation::postgres {
namespace {

using expression::Unit;

// A zone as an interval spares the server looking up a name for each row.
constexpr std::string_view kUtc = "INTERVAL '0'";

int64_t offset_at(const TimeZone& zone, int64_t instant) { return zone.to_local(instant) - instant; }

// The seconds on both sides of each change of the zone's offset, and two of every year, where the server might have a
// change that Tenon has not. Before and after these years, a zone has one rule.
std::vector<int64_t> telling_seconds(const TimeZone& zone) {
  constexpr int64_t kSecondsPerDay = kMicrosPerDay / kMicrosPerSecond;
  constexpr int64_t kWeek = 7 * kSecondsPerDay;
  constexpr int64_t kFirst = days_from_civil({1840, 1, 15}) * kSecondsPerDay;
  constexpr int64_t kLast = days_from_civil({2100, 1, 1}) * kSecondsPerDay;
  const auto offset = [&](int64_t second) { return offset_at(zone, second * kMicrosPerSecond); };
  std::vector<int64_t> seconds;
  int64_t known = offset(kFirst);
  for (int64_t start = kFirst; start < kLast; start += kWeek) {
    if ((start - kFirst) % (26 * kWeek) == 0) seconds.push_back(start);
    const int64_t before = std::exchange(known, offset(start + kWeek));
    if (before == known) continue;
    const int64_t change = *std::ranges::partition_point(std::views::iota(start, start + kWeek),
                                                         [&](int64_t second) { return offset(second) == before; });
    seconds.insert(seconds.end(), {change - 1, change});
  }
  return seconds;
}

// The server has zone data of its own, which may be older or newer. So it is asked for its offsets, once a statement.
// The question also needs date_trunc with a zone, which came with PostgreSQL 12.
std::string look_into_zone(const Site& site, const TimeZone& zone) {
  if (zone.name() == "UTC") return std::string(kUtc);
  const std::vector<int64_t> seconds = telling_seconds(zone);
  std::vector<int64_t> offsets;
  for (const int64_t second : seconds) offsets.push_back(offset_at(zone, second * kMicrosPerSecond) / kMicrosPerSecond);
  if (std::ranges::count(offsets, offsets[0]) == std::ssize(offsets))
    return fmt::format("INTERVAL '{} seconds'", offsets[0]);
  if (!site.server) return {};
  std::string name = site.syntax->quoted(zone.name());
  const std::string differences = fmt::format(
      "SELECT count(*) FROM unnest('{{{0}}}'::int8[], '{{{1}}}'::int4[]) z (second, seconds_east) "
      "WHERE date_part('epoch', timezone({2}, date_trunc('second', to_timestamp(second), {2}))) <> second + "
      "seconds_east",
      fmt::join(seconds, ","), fmt::join(offsets, ","), name);
  try {
    const Batch answer = connectors::remote::fetch_first_rows(
        {site.server, StatementContext::current()->cancellation, {{.column = {"count", TypeId::kBigint}}}},
        differences);
    return answer.columns.at(0).data<int64_t>()[0] == 0 ? name : "";
  } catch (const Error& error) {
    // It knows no zone of that name.
    if (error.state() == SqlState::kQueryCanceled) throw;
    return {};
  }
}

const std::string& zone_of(const Call& call) {
  Site& site = call.writer.site();
  const std::string name = call.zone().name();
  if (!site.zones.contains(name)) site.zones[name] = look_into_zone(site, call.zone());
  const std::string& form = site.zones.at(name);
  if (form.empty()) throw NoForm(fmt::format("the time zone {}, whose rules differ there", name));
  return form;
}

bool is_fixed(const std::string& zone) { return zone.starts_with("INTERVAL"); }

// It takes an instant to its wall clock, and a wall clock to its instant.
std::string across_zone(const Call& call, const std::string& sql) {
  return fmt::format("timezone({}, {})", zone_of(call), sql);
}

std::string wall_clock(const Call& call, size_t arg) {
  const TypeId id = call.type(arg).id;
  if (id == TypeId::kDate) return fmt::format("CAST({} AS timestamp)", call.arg(arg));
  return id == TypeId::kTimestampTz ? across_zone(call, call.arg(arg)) : call.arg(arg);
}

std::string from_wall_clock(const Call& call, const std::string& timestamp) {
  const TypeId id = call.expr.type.id;
  if (id == TypeId::kDate) return fmt::format("CAST({} AS date)", timestamp);
  return id == TypeId::kTimestampTz ? across_zone(call, timestamp) : timestamp;
}

}  // namespace

std::string cast_moment(const Call& call) { return from_wall_clock(call, wall_clock(call, 0)); }

// Months and days each move an instant's wall clock, one after the other.
std::string add_interval(const Call& call) {
  const Interval span = added_interval(call);
  call.writer.note_can_fail();
  const auto added = [&](const std::string& sql, Interval part) {
    return fmt::format("({} + {})", sql, call.writer.site().literal(Value::of(TypeId::kInterval, part)));
  };
  std::string sql = call.arg(shifted_argument(call));
  if (call.expr.type.id != TypeId::kTimestampTz) return added(sql, span);
  if (span.months != 0) sql = across_zone(call, added(across_zone(call, sql), {span.months, 0, 0}));
  if (span.days != 0) sql = across_zone(call, added(across_zone(call, sql), {0, span.days, 0}));
  return span.micros == 0 ? sql : added(sql, {0, 0, span.micros});
}

// Its extract gives a double before PostgreSQL 14, and is slow from then on.
std::string time_field(const Call& call) {
  static const std::map<Unit, std::string_view> kWholeFields{{Unit::kMillennium, "millennium"},
                                                             {Unit::kCentury, "century"},
                                                             {Unit::kDecade, "decade"},
                                                             {Unit::kYear, "year"},
                                                             {Unit::kIsoYear, "isoyear"},
                                                             {Unit::kQuarter, "quarter"},
                                                             {Unit::kMonth, "month"},
                                                             {Unit::kWeek, "week"},
                                                             {Unit::kDay, "day"},
                                                             {Unit::kDayOfYear, "doy"},
                                                             {Unit::kDayOfWeek, "dow"},
                                                             {Unit::kIsoDayOfWeek, "isodow"},
                                                             {Unit::kHour, "hour"},
                                                             {Unit::kMinute, "minute"},
                                                             {Unit::kMicrosecond, "microseconds"}};
  const std::string field = fmt::format("date_part('{}', {})", form_of_unit(call, kWholeFields), wall_clock(call, 1));
  return call.expr.type.id == TypeId::kDouble ? field : field + "::int4::numeric";
}

std::string time_truncation(const Call& call) {
  static const std::map<Unit, std::string_view> kUnits{{Unit::kMillennium, "millennium"},
                                                       {Unit::kCentury, "century"},
                                                       {Unit::kDecade, "decade"},
                                                       {Unit::kYear, "year"},
                                                       {Unit::kQuarter, "quarter"},
                                                       {Unit::kMonth, "month"},
                                                       {Unit::kWeek, "week"},
                                                       {Unit::kDay, "day"},
                                                       {Unit::kHour, "hour"},
                                                       {Unit::kMinute, "minute"},
                                                       {Unit::kSecond, "second"},
                                                       {Unit::kMillisecond, "milliseconds"},
                                                       {Unit::kMicrosecond, "microseconds"}};
  const std::string_view unit = form_of_unit(call, kUnits);
  // Only this form keeps apart the two hours that the clocks repeat.
  if (call.expr.type.id == TypeId::kTimestampTz && !is_fixed(zone_of(call)))
    return fmt::format("date_trunc('{}', {}, {})", unit, call.arg(1), zone_of(call));
  return from_wall_clock(call, fmt::format("date_trunc('{}', {})", unit, wall_clock(call, 1)));
}

}  // namespace tenon::planner::federation::postgres
