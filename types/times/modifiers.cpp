#include "types/times/modifiers.h"

#include "types/numbers/scaled.h"
#include "types/times/datetime.h"

namespace tenon {
namespace {

constexpr int kFullPrecision = 6;
constexpr int kAllFields = 0x7FFF;
constexpr int kNoPrecision = 0xFFFF;

struct IntervalField {
  int bit;
  std::string_view unit;
  int64_t micros;
};
constexpr std::array<IntervalField, 6> kIntervalFields{{{1 << 12, "second", 1},
                                                        {1 << 11, "minute", kMicrosPerMinute},
                                                        {1 << 10, "hour", kMicrosPerHour},
                                                        {1 << 3, "day", 0},
                                                        {1 << 1, "month", 0},
                                                        {1 << 2, "year", 0}}};

int fields_of(const Type& type) {
  return type.id != TypeId::kInterval || type.length == 0 ? kAllFields : (type.length - 1) >> 16;
}

int precision_of(const Type& type) { return (type.length - 1) & kNoPrecision; }

const IntervalField& smallest_of(int fields) {
  return *std::ranges::find_if(kIntervalFields, [&](const IntervalField& field) { return (fields & field.bit) != 0; });
}

bool is_bare_number(std::string_view word) {
  take_sign(word);
  return !word.empty() && word.find_first_not_of("0123456789.") == std::string_view::npos;
}

std::string_view last_word(std::string_view text) { return text.substr(text.rfind(' ') + 1); }

void apply_modifier(const Type& /*from*/, Stored value, const Type& to, const CastOptions& /*options*/,
                    std::string& out) {
  to.id == TypeId::kInterval ? append_stored(out, fit_interval(load_stored<Interval>(value), to))
                             : append_stored(out, round_to_precision(load_stored<int64_t>(value), to));
}

}  // namespace

Type modified_time(TypeId id, std::span<const int> modifiers) {
  const bool is_interval = id == TypeId::kInterval;
  const size_t place = is_interval ? 1 : 0;
  const int fields = is_interval && !modifiers.empty() ? modifiers[0] : kAllFields;
  const int precision = modifiers.size() > place ? modifiers[place] : kNoPrecision;
  const bool has_field =
      std::ranges::any_of(kIntervalFields, [&](const IntervalField& each) { return (fields & each.bit) != 0; });
  if (modifiers.size() > place + 1 || precision < 0 || fields < 0 || fields > kAllFields || !has_field)
    throw Error(SqlState::kInvalidParameterValue, "invalid type modifier for type {}", Type(id).base_name());
  if (precision >= kFullPrecision && fields == kAllFields) return id;
  return Type::sized(id,
                     1 + (is_interval ? fields << 16 : 0) + (precision < kFullPrecision ? precision : kNoPrecision));
}

std::string spell_time_type(const Type& type) {
  std::string name(type.base_name());
  const std::string precision = precision_of(type) == kNoPrecision ? "" : fmt::format("({})", precision_of(type));
  const int fields = fields_of(type);
  if (fields == kAllFields) return name.insert(std::min(name.find(' '), name.size()), precision);
  const IntervalField* largest = &smallest_of(fields);
  for (const IntervalField& each : kIntervalFields) largest = (fields & each.bit) != 0 ? &each : largest;
  return fmt::format("{} {}{}{}", name, largest->bit == fields ? "" : fmt::format("{} to ", largest->unit),
                     smallest_of(fields).unit, precision);
}

Conversion modifier_conversion(const Type& from, const Type& to) {
  return from.id == to.id && to.length > 0 ? Conversion{CastContext::kImplicit, apply_modifier} : Conversion();
}

// PostgreSQL rounds a timestamp's half away from its own epoch, the start of 2000.
int64_t round_to_precision(int64_t micros, const Type& type) {
  if (precision_of(type) >= kFullPrecision) return micros;
  const bool is_timestamp = type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
  const Int128 zero = is_timestamp ? days_from_civil({2000, 1, 1}) * kMicrosPerDay : 0;
  const Int128 unit = kPowersOfTen[kFullPrecision - precision_of(type)];
  const Int128 rounded = divide_rounding(micros - zero, unit) * unit + zero;
  if (is_timestamp) return checked_timestamp(rounded, micros);
  if (rounded != static_cast<int64_t>(rounded)) throw Error(SqlState::kDatetimeFieldOverflow, "interval out of range");
  return static_cast<int64_t>(rounded);
}

Interval fit_interval(Interval value, const Type& type) {
  const IntervalField& smallest = smallest_of(fields_of(type));
  value.micros = smallest.micros == 0 ? 0 : round_to_precision(value.micros / smallest.micros * smallest.micros, type);
  if (counts_months(type)) value.days = 0;
  if (smallest.unit == "year") value.months = value.months / 12 * 12;
  return value;
}

// A bare number before hours counts days.
Interval read_interval(std::string_view written, const Type& type) {
  const int fields = fields_of(type);
  const IntervalField& smallest = smallest_of(fields);
  written = trim_blanks(written);
  std::string text(written);
  if (const std::string_view last = last_word(written); fields != kAllFields && is_bare_number(last)) {
    const std::string_view before = trim_blanks(written.substr(0, written.size() - last.size()));
    const bool has_days = smallest.unit == "hour" && is_bare_number(last_word(before));
    text = fmt::format("{}{} {} {}", before, has_days ? " day" : "", last, smallest.unit);
  } else if (fields == (kIntervalFields[0].bit | kIntervalFields[1].bit) && std::ranges::count(text, ':') == 1 &&
             text.find('.') == std::string::npos) {
    text.insert(text.find_last_not_of("0123456789", text.find(':') - 1) + 1, "0:");
  }
  Interval value{};
  if (const Parsed status = parse_interval(text, value); status != Parsed::kOk) throw_bad_input(status, type, written);
  return value;
}

Type interval_of_fields(std::string_view list) {
  const auto place_of = [](std::string_view unit) {
    return std::ranges::find(kIntervalFields, unit, &IntervalField::unit);
  };
  const size_t to = list.find(" to ");
  const IntervalField* first = place_of(list.substr(0, to));
  const IntervalField* last = to == std::string_view::npos ? first : place_of(list.substr(to + 4));
  const IntervalField* month = place_of("month");
  if (first == kIntervalFields.end() || last > first || (first >= month) != (last >= month))
    throw Error(SqlState::kInvalidParameterValue, "\"{}\" is not an interval's field list", list);
  int fields = 0;
  for (; last <= first; ++last) fields |= last->bit;
  return modified_time(TypeId::kInterval, {&fields, 1});
}

bool counts_months(const Type& interval) {
  const std::string_view unit = smallest_of(fields_of(interval)).unit;
  return unit == "month" || unit == "year";
}

}  // namespace tenon
