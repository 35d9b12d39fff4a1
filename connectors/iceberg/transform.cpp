#include "connectors/iceberg/transform.h"

#include <bit>

#include "connectors/iceberg/values.h"
#include "core/calendar.h"

namespace tenon::connectors::iceberg {
namespace {

// MurmurHash3's x86 form of 32 bits, with the seed 0.
uint32_t murmur3(std::string_view bytes) {
  uint32_t hash = 0;
  for (size_t at = 0; at < bytes.size(); at += 4) {
    uint32_t word = 0;
    const size_t size = bytes.copy(reinterpret_cast<char*>(&word), sizeof(word), at);
    hash ^= std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593;
    if (size == sizeof(word)) hash = std::rotl(hash, 13) * 5 + 0xE6546B64;
  }
  hash ^= bytes.size();
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

std::string big_endian(UInt128 bits) {
  std::string bytes(reinterpret_cast<const char*>(&bits), sizeof(bits));
  std::ranges::reverse(bytes);
  return bytes;
}

// A decimal is hashed in the fewest bytes that keep its sign. pyiceberg counts those of its negative, which for
// -128 are one more.
uint32_t bucket_hash(const Value& value, bool counts_as_pyiceberg) {
  const Type& type = value.type();
  if (type.storage() == Storage::kText) return murmur3(value.string());
  if (type.id == TypeId::kUuid) return murmur3(big_endian(value.get<UInt128>() ^ UInt128{1} << 127));
  if (type.id != TypeId::kNumeric) {
    const auto number = static_cast<int64_t>(units_of(value));
    return murmur3({reinterpret_cast<const char*>(&number), sizeof(number)});
  }
  const Int128 units = units_of(value);
  const Int128 magnitude = units >= 0 ? units : counts_as_pyiceberg ? -units : ~units;
  size_t size = 1;
  while (magnitude >> (8 * size - 1) != 0) ++size;
  return murmur3(big_endian(units).substr(sizeof(units) - size));
}

bool may_be_in_bucket(const Filter& filter, int64_t bucket, int64_t count) {
  if (filter.comparison != Comparison::kEqual && filter.comparison != Comparison::kIn)
    return filter.comparison != Comparison::kIsNull;
  const auto is_bucket = [&](uint32_t hash) { return (hash & INT32_MAX) % count == bucket; };
  return std::ranges::any_of(filter.operands(), [&](const Value& value) {
    return is_bucket(bucket_hash(value, false)) || (value.type().is_numeric() && is_bucket(bucket_hash(value, true)));
  });
}

}  // namespace

Transform::Transform(std::string_view name) {
  constexpr std::pair<std::string_view, Kind> kKinds[] = {
      {"void", Kind::kVoid}, {"identity", Kind::kIdentity}, {"bucket", Kind::kBucket}, {"truncate", Kind::kTruncate},
      {"year", Kind::kYear}, {"month", Kind::kMonth},       {"day", Kind::kDay},       {"hour", Kind::kHour}};
  const std::string_view word = take_while(name, is_letter);
  const bool has_argument = take_char(name, '[') && name.ends_with(']') &&
                            parse_integer(name.substr(0, name.size() - 1), argument_) == Parsed::kOk && argument_ > 0;
  for (const auto& [known, kind] : kKinds) {
    if (word == known && (kind == Kind::kBucket || kind == Kind::kTruncate ? has_argument : name.empty())) kind_ = kind;
  }
}

ValueRange Transform::truncated_range(const Value& value) const {
  const Type& type = value.type();
  if (type.storage() == Storage::kText) {
    if (std::ssize(value.string()) < argument_) return ValueRange::of(value);
    std::string after = value.string().substr(0, value.string().find_last_not_of('\xFF') + 1);
    if (after.empty()) return {value, std::nullopt, false};
    after.back() = static_cast<char>(after.back() + 1);
    return {value, Value::text(after, type), false};
  }
  if (!type.is_integer() && type.id != TypeId::kNumeric) return {};
  // The start of the least numbers' range wraps around, and then its end is past the type's.
  const std::optional<Value> last = value_from_units(units_of(value) + argument_ - 1, type);
  const bool has_wrapped_as_integer = units_of(value) <= INT32_MAX && units_of(value) + argument_ - 1 > INT32_MAX;
  return last && !has_wrapped_as_integer ? ValueRange{value, last, false} : ValueRange{.may_have_nulls = false};
}

ValueRange Transform::time_range(int64_t value, const Type& type) const {
  const bool is_date = type.id == TypeId::kDate;
  if (is_date ? kind_ == Kind::kHour : type.id != TypeId::kTimestamp && type.id != TypeId::kTimestampTz) return {};
  if (value <= INT32_MIN / 2 || value >= INT32_MAX / 2) return {};
  const auto start_of = [&](int64_t unit) -> Int128 {
    if (kind_ == Kind::kHour) return Int128{unit} * kMicrosPerHour;
    const int64_t months = kind_ == Kind::kYear ? unit * 12 : unit;
    const CivilDate first{static_cast<int32_t>(1970 + floor_divide(months, 12)),
                          static_cast<int32_t>(floor_modulo(months, 12) + 1), 1};
    return Int128{kind_ == Kind::kDay ? unit : days_from_civil(first)} * (is_date ? 1 : kMicrosPerDay);
  };
  // Early writers rounded the times before 1970 upwards.
  return {value_from_units(start_of(value <= 0 ? value - 1 : value), type),
          value_from_units(start_of(value + 1) - 1, type), false};
}

void Transform::describe(avro::Datum value, size_t field, const Type& type, lake::Partition& partition) const {
  if (kind_ == Kind::kUnknown || kind_ == Kind::kVoid) return;
  if (kind_ == Kind::kIdentity) {
    partition.constants.emplace_back(field, value_from_avro(value, type));
  } else if (value && kind_ == Kind::kBucket) {
    if (type.is_float() || type.id == TypeId::kBoolean) return;
    partition.tests.emplace_back(field, [bucket = value.integer(), count = argument_](const Filter& filter) {
      return may_be_in_bucket(filter, bucket, count);
    });
  } else {
    const ValueRange range = !value                     ? ValueRange{.may_have_values = false}
                             : kind_ == Kind::kTruncate ? truncated_range(value_from_avro(value, type))
                                                        : time_range(value.integer(), type);
    partition.tests.emplace_back(field, [range](const Filter& filter) { return range.may_pass(filter); });
  }
}

}  // namespace tenon::connectors::iceberg
