// Casts to and from text, and the printing of values.

#include "core/array.h"
#include "core/cast_parts.h"
#include "core/datetime.h"
#include "core/decimal.h"
#include "core/error.h"
#include "core/object_name.h"
#include "core/print.h"

namespace tenon {
namespace {

using enum TypeId;

// Keeps a message short where the value is long, and cuts between characters.
std::string_view shown(std::string_view text) {
  size_t size = std::min<size_t>(text.size(), 200);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

[[noreturn]] void throw_bad_input(Parsed status, Type type, std::string_view whole_text) {
  const std::string_view text = shown(whole_text);
  const bool temporal = type.id >= kDate && type.id <= kInterval;
  const std::string_view name = type.id == kTime || type.id == kTimestamp ? type.internal_name() : type.base_name();
  if (status == Parsed::kUnsupported) throw not_supported(fmt::format("\"{}\" as a value of type {}", text, name));
  if (status == Parsed::kBadSyntax) {
    throw Error(temporal ? SqlState::kInvalidDatetimeFormat : SqlState::kInvalidTextRepresentation,
                "invalid input syntax for type {}: \"{}\"", name, text);
  }
  if (type.id == kNumeric) cast_parts::throw_out_of_range(type);
  if (type.id == kInterval) {
    throw Error(SqlState::kIntervalFieldOverflow, "interval field value out of range: \"{}\"", text);
  }
  if (temporal) throw Error(SqlState::kDatetimeFieldOverflow, "date/time field value out of range: \"{}\"", text);
  throw Error(SqlState::kNumericValueOutOfRange, "{}\"{}\" is out of range for type {}",
              type.is_integer() ? "value " : "", text, name);
}

template <typename T>
Parsed parse_narrow_integer(std::string_view text, T& value) {
  int64_t wide = 0;
  const Parsed status = parse_integer(text, wide);
  value = static_cast<T>(wide);
  return status == Parsed::kOk && value != wide ? Parsed::kOutOfRange : status;
}

Parsed parse_temporal(std::string_view text, TypeId type, const TimeZone& zone, int64_t& value) {
  DateTimeText parts;
  if (const Parsed status = parse_datetime(text, parts); status != Parsed::kOk) return status;
  if (type == kTime ? !parts.time : !parts.days) return Parsed::kBadSyntax;
  const TimeZone named = parts.zone_name.empty() ? TimeZone() : TimeZone::named(parts.zone_name);
  if (type == kDate || type == kTime) {
    value = type == kDate ? *parts.days : *parts.time;
    return Parsed::kOk;
  }
  if (*parts.days > kLastTimestampDate) return Parsed::kOutOfRange;
  value = *parts.days * kMicrosPerDay + parts.time.value_or(0);
  if (type == kTimestampTz) {
    value = parts.utc_offset ? value - *parts.utc_offset * kMicrosPerSecond
                             : (parts.zone_name.empty() ? zone : named).to_utc(value);
  }
  return is_valid_timestamp(value) ? Parsed::kOk : Parsed::kOutOfRange;
}

// `parse` fills a Read, which is then stored as a To.
template <typename To, typename Read = To, typename Parse>
Vector parse_rows(const Vector& input, Type to, Parse parse) {
  return cast_parts::converted<Text, To>(input, to, [&](const Text& text) {
    Read value{};
    if (const Parsed status = parse(text.view(), value); status != Parsed::kOk)
      throw_bad_input(status, to, text.view());
    return value;
  });
}

Vector parse_bytea_rows(const Vector& input) {
  Vector result(kBytea, input.size());
  std::string bytes;
  cast_parts::convert_rows<Text, Text>(input, result, [&](const Text& text) {
    if (parse_bytea(text.view(), bytes) == Parsed::kOk) return result.store(bytes);
    if (!text.view().starts_with("\\x")) throw_bad_input(Parsed::kBadSyntax, kBytea, text.view());
    throw Error(SqlState::kInvalidParameterValue, "invalid hexadecimal data: \"{}\"", shown(text.view()));
  });
  return result;
}

Vector print_rows(const Vector& input, const TimeZone& zone) {
  Vector result(kText, input.size());
  std::string text;
  for (size_t row = 0; row < input.size(); ++row) {
    if (input.is_null(row)) {
      result.set_null(row);
      continue;
    }
    text.clear();
    if (input.type().id == kBoolean) {
      text = input.data<uint8_t>()[row] != 0 ? "true" : "false";
    } else {
      append_text(text, input, row, zone);
    }
    result.mutable_data<Text>()[row] = result.store(text);
  }
  return result;
}

// Removes all but the first `limit` characters, and says how many are left.
size_t cut_to_length(std::string_view& text, size_t limit) {
  size_t characters = 0;
  for (size_t i = 0; i < text.size(); count_turn(i++)) {
    if ((text[i] & 0xC0) == 0x80) continue;
    if (characters == limit) {
      text = text.substr(0, i);
      break;
    }
    ++characters;
  }
  return characters;
}

Vector fit_strings(const Vector& input, Type to, bool may_cut) {
  const bool unpad = input.type().id == kChar && to.id != kChar;
  if (!unpad && to.length == 0) return input.retyped(to);
  Vector result(to, input.size());
  result.keep_text_of(input);
  std::string padded;
  cast_parts::convert_rows<Text, Text>(input, result, [&](const Text& stored) {
    std::string_view text = stored.view();
    if (unpad) text = text.substr(0, text.find_last_not_of(' ') + 1);
    if (to.length == 0) return Text(text);
    const size_t missing = to.length - cut_to_length(text, to.length);
    if (!may_cut && stored.view().find_first_not_of(' ', text.size()) != std::string_view::npos) {
      throw Error(SqlState::kStringDataRightTruncation, "value too long for type {}", to.name());
    }
    return to.id == kChar && missing > 0 ? result.store(padded.assign(text).append(missing, ' ')) : Text(text);
  });
  return result;
}

}  // namespace

Vector cast_parts::from_text(const Vector& input, Type to, const TimeZone& zone) {
  const auto floating = [](std::string_view text, auto& value) { return parse_float(text, value); };
  const auto numeric = [&](std::string_view text, Int128& value) { return parse_numeric(text, to, value); };
  const auto temporal = [&](std::string_view text, int64_t& value) { return parse_temporal(text, to.id, zone, value); };
  switch (to.id) {
    case kBoolean: return parse_rows<uint8_t, bool>(input, to, parse_boolean);
    case kSmallint: return parse_rows<int16_t>(input, to, parse_narrow_integer<int16_t>);
    case kInteger: return parse_rows<int32_t>(input, to, parse_narrow_integer<int32_t>);
    case kBigint: return parse_rows<int64_t>(input, to, parse_integer);
    case kNumeric:
      if (to.storage() == Storage::kInt64) return parse_rows<int64_t, Int128>(input, to, numeric);
      return parse_rows<Int128>(input, to, numeric);
    case kReal: return parse_rows<float>(input, to, floating);
    case kDouble: return parse_rows<double>(input, to, floating);
    case kBytea: return parse_bytea_rows(input);
    case kDate: return parse_rows<int32_t, int64_t>(input, to, temporal);
    case kInterval: return parse_rows<Interval>(input, to, parse_interval);
    case kUuid: return parse_rows<Int128>(input, to, parse_uuid);
    default: return parse_rows<int64_t>(input, to, temporal);
  }
}

Vector cast_parts::to_string(const Vector& input, Type to, const CastOptions& options) {
  const bool is_text = input.type().is_string() || input.type().id == kUnknown;
  return fit_strings(is_text ? input : print_rows(input, options.zone), to, options.is_explicit);
}

void append_text(std::string& out, const Vector& vector, size_t row, const TimeZone& zone) {
  const Type& type = vector.type();
  switch (type.id) {
    case kBoolean: return out.push_back(vector.data<uint8_t>()[row] != 0 ? 't' : 'f');
    case kSmallint: return append_integer(out, vector.data<int16_t>()[row]);
    case kInteger: return append_integer(out, vector.data<int32_t>()[row]);
    case kOid:
    case kBigint: return append_integer(out, vector.data<int64_t>()[row]);
    case kNumeric:
      if (type.storage() == Storage::kInt64) return append_numeric(out, vector.data<int64_t>()[row], type.scale);
      return append_numeric(out, vector.data<Int128>()[row], type.scale);
    case kReal: return append_float(out, vector.data<float>()[row]);
    case kDouble: return append_float(out, vector.data<double>()[row]);
    case kBytea: return append_bytea(out, vector.data<Text>()[row].view());
    case kDate: return append_date(out, vector.data<int32_t>()[row]);
    case kTime: return append_time(out, vector.data<int64_t>()[row]);
    case kTimestamp: return append_timestamp(out, vector.data<int64_t>()[row]);
    case kTimestampTz: {
      const int64_t utc = vector.data<int64_t>()[row];
      const int64_t local = zone.to_local(utc);
      return append_timestamp(out, local, static_cast<int32_t>((local - utc) / kMicrosPerSecond));
    }
    case kInterval: return append_interval(out, vector.data<Interval>()[row]);
    case kUuid: return append_uuid(out, vector.data<Int128>()[row]);
    case kRegclass:
    case kRegtype:
    case kRegproc:
    case kRegnamespace:
    case kRegrole: out += name_of_object(vector.data<Text>()[row].view()); return;
    case kArray:
    case kVector:
    case kArrayEntry: return append_array_text(out, vector.data<Text>()[row].view(), type, zone);
    case kUnknown:
    case kText:
    case kVarchar:
    case kChar: out += vector.data<Text>()[row].view();
  }
}

std::string to_text(const Value& value, const TimeZone& zone) {
  std::string text;
  append_text(text, Vector::constant(value, 1), 0, zone);
  return text;
}

std::optional<Value> parse_exact_numeric(std::string_view text) {
  const std::optional<NumberText> number = split_number(text);
  Int128 scaled = 0;
  if (!number) throw_bad_input(parse_numeric(text, Type::numeric(1, 0), scaled), kNumeric, text);
  const int64_t scale = std::max<int64_t>(static_cast<int64_t>(number->fraction.size()) - number->exponent, 0);
  if (scale > Type::kMaxPrecision) return std::nullopt;
  Type type = Type::numeric(Type::kMaxPrecision, static_cast<int>(scale));
  if (parse_numeric(text, type, scaled) != Parsed::kOk) return std::nullopt;
  while (type.precision > std::max<int64_t>(scale, 1) && fits_precision(scaled, type.precision - 1)) --type.precision;
  return Value::numeric(type, scaled);
}

}  // namespace tenon
