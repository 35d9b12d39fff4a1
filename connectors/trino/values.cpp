#include "connectors/trino/values.h"

#include <boost/beast/core/detail/base64.hpp>

#include "core/error.h"
#include "types/numbers/scaled.h"
#include "types/strings/bytes.h"
#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::connectors::trino {
namespace {

// ISO 8601, where 1 BC is the year 0.
bool take_date(std::string_view& text, int64_t& days) {
  const int sign = take_sign(text) ? -1 : 1;
  CivilDate date{sign * small_number(take_while(text, is_digit))};
  for (int32_t* part : {&date.month, &date.day})
    *part = take_char(text, '-') ? small_number(take_while(text, is_digit)) : 0;
  if (is_valid(date)) days = days_from_civil(date);
  return is_valid(date);
}

bool read_moment(std::string_view text, TypeId id, int64_t& stored) {
  int64_t days = 0;
  int64_t micros = 0;
  if (id != TypeId::kTime && !take_date(text, days)) return false;
  take_char(text, ' ');
  if (id != TypeId::kDate && take_clock(text, micros) != Parsed::kOk) return false;
  stored = id == TypeId::kDate ? checked_date(days) : checked_timestamp(Int128{days} * kMicrosPerDay + micros);
  return text == (id == TypeId::kTimestampTz ? " UTC" : "");
}

// 1-2 or 3 04:05:06.789, with one sign for all.
bool read_interval(std::string_view text, Interval& interval) {
  const bool is_negative = take_sign(text);
  if (parse_interval(text, interval) != Parsed::kOk) return false;
  if (is_negative) interval = {-interval.months, -interval.days, -interval.micros};
  return true;
}

Text read_bytes(std::string_view text, Vector& column) {
  namespace base64 = boost::beast::detail::base64;
  std::string bytes(text.size(), '\0');
  bytes.resize(base64::decode(bytes.data(), text.data(), text.size()).first);
  return column.store(bytes);
}

template <typename T>
bool read_exact(std::string_view text, Type type, T& stored) {
  Int128 wide = 0;
  int64_t narrow = 0;
  bool is_read = false;
  if (type.id == TypeId::kNumeric || type.id == TypeId::kUuid) {
    is_read = (type.id == TypeId::kUuid ? parse_uuid(text, wide) : parse_numeric(text, type, wide)) == Parsed::kOk;
  } else {
    is_read = type.is_integer() ? parse_integer(text, narrow) == Parsed::kOk : read_moment(text, type.id, narrow);
    wide = narrow;
  }
  stored = static_cast<T>(wide);
  return is_read && stored == wide;
}

std::string date_text(int64_t days) {
  constexpr int kLastPlainYear = 9999;
  const CivilDate date = civil_from_days(days);
  const char* sign = date.year < 0 ? "-" : (date.year > kLastPlainYear ? "+" : "");
  return fmt::format("{}{:04}-{:02}-{:02}", sign, std::abs(date.year), date.month, date.day);
}

std::string clock_text(int64_t micros) {
  return fmt::format("{:02}:{:02}:{:02}.{:06}", micros / kMicrosPerHour, micros / kMicrosPerMinute % 60,
                     micros / kMicrosPerSecond % 60, micros % kMicrosPerSecond);
}

}  // namespace

void read_value(std::string_view text, Vector& column, size_t row) {
  const Type type = column.type();
  const bool is_read = visit_storage(type, [&]<typename T>() {
    T& stored = column.mutable_data<T>()[row];
    if constexpr (std::is_same_v<T, Text>) {
      stored = type.id == TypeId::kBytea ? read_bytes(text, column) : column.store(text);
      return true;
    } else if constexpr (std::is_same_v<T, Interval>) {
      return read_interval(text, stored);
    } else if constexpr (std::is_floating_point_v<T>) {
      return parse_float(text, stored) == Parsed::kOk;
    } else if constexpr (std::is_same_v<T, uint8_t>) {
      stored = text == "true";
      return stored != 0 || text == "false";
    } else {
      return read_exact(text, type, stored);
    }
  });
  if (!is_read) throw Error(SqlState::kDataException, "Trino's value \"{:.60}\" is no {}", text, type.name());
}

std::optional<std::string> value_text(const Value& value) {
  switch (value.type().id) {
    case TypeId::kBoolean: return value.get<uint8_t>() != 0 ? "true" : "false";
    case TypeId::kBytea: return to_text(value).substr(2);
    case TypeId::kDate:
      return is_infinite(value.get<int32_t>()) ? std::nullopt : std::optional(date_text(value.get<int32_t>()));
    case TypeId::kTime:
      return value.get<int64_t>() < kMicrosPerDay ? std::optional(clock_text(value.get<int64_t>())) : std::nullopt;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: {
      const auto micros = value.get<int64_t>();
      if (is_infinite(micros)) return std::nullopt;
      return fmt::format("{} {}{}", date_text(floor_divide(micros, kMicrosPerDay)),
                         clock_text(floor_modulo(micros, kMicrosPerDay)),
                         value.type().id == TypeId::kTimestampTz ? " UTC" : "");
    }
    default: return to_text(value);
  }
}

}  // namespace tenon::connectors::trino
