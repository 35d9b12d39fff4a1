#include "core/time_zone.h"

#include <cctz/time_zone.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "core/abbreviation_table.h"
#include "core/calendar.h"
#include "core/error.h"
#include "core/names.h"
#include "core/posix_zone.h"

namespace tenon {
namespace {

using Instant = cctz::time_point<cctz::seconds>;

constexpr cctz::civil_second kEpoch(1970, 1, 1, 0, 0, 0);
constexpr int kMaxOffsetHours = 24;

// The name as the zone database spells it. Walking its folders also keeps a name from reaching any other file.
std::optional<std::string> find_zone_name(std::string_view name) {
  const char* configured = std::getenv("TZDIR");
  const std::filesystem::path root = configured != nullptr && *configured != 0 ? configured : "/usr/share/zoneinfo";
  std::filesystem::path found;
  for (const std::filesystem::path& part : std::filesystem::path(name)) {
    std::error_code error;
    std::filesystem::directory_iterator entry(root / found, error);
    while (entry != end(entry) && !equal_ignoring_case(entry->path().filename().native(), part.native())) ++entry;
    if (entry == end(entry)) return std::nullopt;
    found /= entry->path().filename();
  }
  std::error_code error;
  return is_regular_file(root / found, error) ? std::optional(found.string()) : std::nullopt;
}

std::string name_of_offset(int64_t seconds_east) {
  const int64_t minutes = std::abs(seconds_east) / 60;
  const std::string size =
      fmt::format("{:02}", minutes / 60) + (minutes % 60 ? fmt::format(":{:02}", minutes % 60) : "");
  return fmt::format("<{0}{2}>{1}{2}", seconds_east < 0 ? '-' : '+', seconds_east < 0 ? '+' : '-', size);
}

// The offset that `abbreviation` last stood for in the zone, or else that it first came to stand for. Where the zone
// has never used it, the zone's own offset.
int offset_at(const cctz::time_zone& zone, std::string_view abbreviation, Instant instant) {
  const cctz::time_zone::absolute_lookup now = zone.lookup(instant);
  if (abbreviation.empty() || now.abbr == abbreviation) return now.offset;
  // The database names a zone by its offset where it knows of no abbreviation, and then has none in any year.
  if (!is_letter(now.abbr[0]) && zone.lookup(Instant()).abbr != abbreviation) return now.offset;
  const auto moment_of = [&](const cctz::time_zone::civil_transition& change) { return zone.lookup(change.to).trans; };
  cctz::time_zone::civil_transition change;
  for (Instant at = instant + cctz::seconds(1); zone.prev_transition(at, &change) && moment_of(change) < at;) {
    at = moment_of(change);
    if (const auto before = zone.lookup(at - cctz::seconds(1)); before.abbr == abbreviation) return before.offset;
  }
  for (Instant at = instant; zone.next_transition(at, &change) && moment_of(change) > at;) {
    at = moment_of(change);
    if (const auto after = zone.lookup(at); after.abbr == abbreviation) return after.offset;
  }
  return now.offset;
}

}  // namespace

struct TimeZone::Rules {
  std::string name;
  cctz::time_zone zone;
  std::string_view abbreviation;   // which the clock keeps to, even while the zone is on another
  std::optional<PosixZone> posix;  // in place of `zone`
};

TimeZone TimeZone::named(std::string_view name) {
  if (equal_ignoring_case(name, "UTC")) return {};
  Rules rules;
  if (double hours = 0; parse_float(name, hours) == Parsed::kOk && std::abs(hours) < kMaxOffsetHours) {
    const int64_t seconds = std::llround(hours * 3600);
    rules = {name_of_offset(seconds), cctz::fixed_time_zone(cctz::seconds(seconds))};
  } else if (const Abbreviation* known = find_abbreviation(name);
             known != nullptr && !known->zone.empty() && cctz::load_time_zone(std::string(known->zone), &rules.zone)) {
    rules.name = rules.abbreviation = known->name;
  } else if (const auto found = find_zone_name(name); found && cctz::load_time_zone(*found, &rules.zone)) {
    rules.name = *found;
  } else if (std::optional<PosixZone> posix = PosixZone::parse(name)) {
    rules = {.name = std::string(name), .posix = std::move(posix)};
  } else {
    throw Error(SqlState::kInvalidParameterValue, "time zone \"{}\" not recognized", name)
        .hint("Give a name such as Europe/Berlin, or the hours east of UTC.");
  }
  TimeZone result;
  result.rules_ = std::make_shared<const Rules>(std::move(rules));
  return result;
}

std::string TimeZone::name() const { return rules_ ? rules_->name : "UTC"; }

int64_t TimeZone::to_local(int64_t utc) const {
  if (!rules_ || is_infinite(utc)) return utc;
  if (rules_->posix) return utc + rules_->posix->seconds_east(floor_divide(utc, kMicrosPerSecond)) * kMicrosPerSecond;
  const Instant instant{cctz::seconds(floor_divide(utc, kMicrosPerSecond))};
  return utc + offset_at(rules_->zone, rules_->abbreviation, instant) * kMicrosPerSecond;
}

int64_t TimeZone::to_utc(int64_t local) const {
  if (!rules_ || is_infinite(local)) return local;
  if (rules_->posix)
    return local - rules_->posix->seconds_east_of_clock(floor_divide(local, kMicrosPerSecond)) * kMicrosPerSecond;
  const cctz::time_zone::civil_lookup found = rules_->zone.lookup(kEpoch + floor_divide(local, kMicrosPerSecond));
  // A skipped time takes the offset before the change, and a repeated one the offset after it.
  const auto instant = found.kind == cctz::time_zone::civil_lookup::SKIPPED ? found.pre : found.post;
  if (!rules_->abbreviation.empty())
    return local - offset_at(rules_->zone, rules_->abbreviation, instant) * kMicrosPerSecond;
  return instant.time_since_epoch().count() * kMicrosPerSecond + floor_modulo(local, kMicrosPerSecond);
}

}  // namespace tenon
