#include "connectors/iceberg/values.h"

#include "connectors/lake/faults.h"
#include "types/json/strings.h"
#include "types/numbers/scaled.h"
#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::connectors::iceberg {
namespace {

// Two's complement, of 1 to 16 bytes.
Int128 from_big_endian(std::string_view bytes) {
  UInt128 bits = (bytes[0] & 0x80) != 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<Int128>(bits);
}

Error no_value_of(const Type& type) { return lake::damaged("a value is not of its type {}", type.name()); }

}  // namespace

std::optional<Value> value_from_units(Int128 units, const Type& type) {
  bool fits = false;
  switch (type.id) {
    case TypeId::kNumeric:
      return fits_precision(units, type.precision) ? std::optional(Value::numeric(type, units)) : std::nullopt;
    case TypeId::kInteger: fits = units == static_cast<int32_t>(units); break;
    case TypeId::kBigint: fits = units == static_cast<int64_t>(units); break;
    case TypeId::kDate: fits = units >= kFirstDate && units <= kLastDate; break;
    case TypeId::kTime: fits = units >= 0 && units <= kMicrosPerDay; break;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: fits = is_valid_timestamp(units); break;
    default: break;
  }
  if (!fits) return std::nullopt;
  return type.width() == 4 ? Value::of(type, static_cast<int32_t>(units))
                           : Value::of(type, static_cast<int64_t>(units));
}

Int128 units_of(const Value& value) { return load_scaled(value.stored()); }

std::optional<Value> value_from_bytes(std::string_view bytes, const Type& type) {
  const size_t size = bytes.size();
  switch (type.id) {
    case TypeId::kText:
    case TypeId::kBytea: return Value::text(bytes, type);
    case TypeId::kBoolean: return size == 1 ? std::optional(Value::boolean(bytes[0] != 0)) : std::nullopt;
    case TypeId::kReal: return size == 4 ? std::optional(Value::of(type, load_stored<float>(bytes))) : std::nullopt;
    case TypeId::kDouble:
      if (size != 4 && size != 8) return std::nullopt;
      return Value::double_precision(size == 4 ? load_stored<float>(bytes) : load_stored<double>(bytes));
    case TypeId::kUuid:
      if (size != 16) return std::nullopt;
      return Value::of(type, static_cast<UInt128>(from_big_endian(bytes)) ^ UInt128{1} << 127);
    case TypeId::kNumeric:
      return size >= 1 && size <= 16 ? value_from_units(from_big_endian(bytes), type) : std::nullopt;
    default:
      if (size != type.width() && !(type.id == TypeId::kBigint && size == 4)) return std::nullopt;
      return value_from_units(load_scaled(bytes), type);
  }
}

Value value_from_avro(avro::Datum datum, const Type& type) {
  constexpr size_t kUuidTextBytes = 36;
  if (!datum) return Value::null(type);
  const bool is_number = datum.kind() == avro::Kind::kLong;
  const bool is_text =
      !is_number && (type.is_string() || (type.id == TypeId::kUuid && datum.bytes().size() == kUuidTextBytes));
  if (is_text && find_invalid_utf8(datum.bytes()) != std::string_view::npos) throw no_value_of(type);
  if (is_text) return cast(Value::text(datum.bytes()), type);
  const std::optional<Value> value =
      is_number ? value_from_units(datum.integer(), type) : value_from_bytes(datum.bytes(), type);
  if (!value) throw no_value_of(type);
  return *value;
}

Value value_from_json(lake::Json json, const Type& type) {
  const std::string text = json.scalar();
  if (type.id != TypeId::kBytea) return cast(Value::text(text), type);
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    const std::optional<char32_t> byte = take_hex(rest, 2, 2);
    if (!byte) throw no_value_of(type);
    bytes += static_cast<char>(*byte);
  }
  return Value::text(bytes, type);
}

}  // namespace tenon::connectors::iceberg
