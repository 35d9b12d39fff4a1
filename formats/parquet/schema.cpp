#include "formats/parquet/schema.h"

#include <cmath>
#include <map>

#include "cache/record.h"
#include "cache/type_record.h"
#include "core/vectorised.h"
#include "types/numbers/scaled.h"
#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::connectors::parquet {
namespace {

// DuckDB writes -infinity as the negative of infinity.
template <typename T>
bool stands_for_infinity(T value) {
  return is_infinite(value) || value == -infinite<T>(true);
}

constexpr size_t kMostDecimalBytes = 64;

Type integer_type(const Field& leaf) {
  const Annotation& note = leaf.annotation;
  if (leaf.physical == Physical::kInt64) return note.is_signed ? Type(TypeId::kBigint) : Type::numeric(20, 0);
  if (note.bits == 8 || (note.bits == 16 && note.is_signed)) return TypeId::kSmallint;
  return note.is_signed || note.bits == 16 ? TypeId::kInteger : TypeId::kBigint;
}

// An annotation that does not fit the physical type is dropped, as the format asks.
Type logical_type(Field& leaf) {
  const Annotation& note = leaf.annotation;
  const Physical physical = *leaf.physical;
  const bool is_integer = physical == Physical::kInt32 || physical == Physical::kInt64;
  const bool is_bytes = physical == Physical::kBytes || physical == Physical::kFixedBytes;
  const uint32_t length = physical == Physical::kFixedBytes ? leaf.length : 0;
  if (note.kind == Logical::kAlwaysNull) return TypeId::kText;
  if (physical == Physical::kInt96) return TypeId::kTimestamp;
  if (is_bytes && (note.kind == Logical::kString || note.kind == Logical::kEnum)) return TypeId::kText;
  if (is_bytes && note.kind == Logical::kJson) return TypeId::kJson;
  if (note.kind == Logical::kDecimal && (is_integer || is_bytes)) {
    require(note.precision > 0 && note.scale >= 0 && note.scale <= note.precision &&
                note.precision < 3 * int64_t{kMostDecimalBytes},
            "a decimal has no usable precision and scale");
    if (note.precision > Type::kMaxPrecision && is_bytes) return TypeId::kPlainNumeric;
    require(note.precision <= Type::kMaxPrecision, "a decimal is too wide for its integer");
    return Type::numeric(note.precision, note.scale);
  }
  if (note.kind == Logical::kInteger && is_integer) return integer_type(leaf);
  if (note.kind == Logical::kDate && physical == Physical::kInt32) return TypeId::kDate;
  if (note.kind == Logical::kTime && is_integer) return TypeId::kTime;
  if (note.kind == Logical::kTimestamp && physical == Physical::kInt64)
    return note.is_utc ? TypeId::kTimestampTz : TypeId::kTimestamp;
  if (note.kind == Logical::kInterval && length == 12) return TypeId::kInterval;
  if (note.kind == Logical::kUuid && length == 16) return TypeId::kUuid;
  if (note.kind == Logical::kFloat16 && length == 2) return TypeId::kReal;
  leaf.annotation = {};
  return stored_type(physical);
}

constexpr TypeId kOtherNesting = TypeId::kJsonb;

// Takes over what the writer has told of the field's type, as far as the field agrees with it.
void adopt_type(Field& field, const Type& declared) {
  if (field.repetition == Repetition::kRepeated) return;
  if (field.shape == Field::Shape::kLeaf) {
    const bool is_told = field.annotation.kind == Logical::kString && !declared.is_object_name();
    if (is_told && (!declared.is_basic() || declared.id == TypeId::kInterval)) field.type = declared;
  } else if (field.shape == Field::Shape::kArray && declared.is_array() && &field.element() != field.fields.data()) {
    if (declared.element_type().is_array()) return;
    adopt_type(field.fields[0].fields[0], declared.element_type());
    field.type = Type::array_of(field.element().type);
  } else if (field.shape == Field::Shape::kRow && declared.id == TypeId::kRow &&
             declared.children().size() == field.fields.size()) {
    TypeDetail detail = declared.detail();
    for (size_t i = 0; i < field.fields.size(); ++i) {
      adopt_type(field.fields[i], detail.children[i]);
      detail.children[i] = field.fields[i].whole_type();
    }
    field.type = {TypeId::kRow, std::move(detail)};
  }
}

void read_children(std::span<const SchemaElement>& rest, Field& parent, int nesting) {
  constexpr int kMostNesting = 100;
  if (nesting > kMostNesting)
    throw Error(SqlState::kProgramLimitExceeded, "its fields are nested more than {} deep", kMostNesting);
  parent.end_leaf = parent.first_leaf;
  for (uint32_t i = 0; i < parent.children; ++i) {
    require(!rest.empty(), "its schema ends early");
    Field field{rest[0]};
    rest = rest.subspan(1);
    require(find_invalid_utf8(field.name) == std::string_view::npos, "a field's name is not UTF-8");
    field.definition = parent.definition + (field.repetition == Repetition::kRequired ? 0 : 1);
    field.depth = parent.depth + (field.repetition == Repetition::kRepeated ? 1 : 0);
    field.first_leaf = parent.end_leaf;
    if (field.children > 0) {
      read_children(rest, field, nesting + 1);
      settle_group(field);
    } else {
      require(field.physical && (field.physical != Physical::kFixedBytes || field.length > 0), "a field has no type");
      field.end_leaf = field.first_leaf + 1;
      field.type = logical_type(field);
    }
    parent.end_leaf = field.end_leaf;
    parent.fields.push_back(std::move(field));
  }
}

void check_range(bool fits, Type type) {
  if (!fits) [[unlikely]]
    throw Error(SqlState::kNumericValueOutOfRange, "a value is out of range for type {}", type.name());
}

template <typename Out, typename In, typename Convert>
Vector mapped(const Vector& stored, Type type, Convert convert) {
  Vector result(type, stored.size());
  std::transform(stored.data<In>(), stored.data<In>() + stored.size(), result.mutable_data<Out>(), convert);
  return result;
}

template <typename T>
T read_at(const Text& bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

// Two's complement, big-endian.
Int128 signed_from(std::string_view bytes, Type type) {
  Int128 value = !bytes.empty() && bytes[0] < 0 ? -1 : 0;
  for (const char byte : bytes) {
    check_range(value >> 119 == 0 || value >> 119 == -1, type);
    value = value * 256 + static_cast<uint8_t>(byte);
  }
  return value;
}

std::string wide_decimal(std::string_view bytes, size_t scale) {
  require(bytes.size() <= kMostDecimalBytes, "a decimal is too long");
  const bool negative = !bytes.empty() && bytes[0] < 0;
  std::string digits(3 * kMostDecimalBytes + 1, '0');
  const auto multiply_and_add = [&](unsigned factor, unsigned carry) {
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, carry /= 10) {
      carry += (*digit - '0') * factor;
      *digit = static_cast<char>('0' + carry % 10);
    }
  };
  for (const char byte : bytes) multiply_and_add(256, static_cast<uint8_t>(negative ? ~byte : byte));
  if (negative) multiply_and_add(1, 1);
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - scale - 1));
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  return negative ? "-" + digits : digits;
}

float from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  float size = std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -size : size;
}

template <typename In, typename Widen>
Vector numerics(const Vector& stored, Type type, Widen widen) {
  const auto checked = [&](const In& value) {
    const Int128 scaled = widen(value);
    check_range(fits_precision(scaled, type.precision), type);
    return scaled;
  };
  return type.storage() == Storage::kInt64 ? mapped<int64_t, In>(stored, type, checked)
                                           : mapped<Int128, In>(stored, type, checked);
}

// For a type that is stored just as the file has it.
bool lies_within(const Vector& stored, int64_t least, int64_t greatest) {
  int64_t outside = 0;
  const auto check = [&](const auto* values) {
    for (size_t i = 0; i < stored.size(); ++i) outside |= (values[i] < least) | (values[i] > greatest);
  };
  stored.type().storage() == Storage::kInt32 ? check(stored.data<int32_t>()) : check(stored.data<int64_t>());
  return outside == 0;
}

Vector widened(const Vector& integers, const Type& type) {
  Vector result(type, integers.size());
  std::copy_n(integers.data<int32_t>(), integers.size(), result.mutable_data<int64_t>());
  return result;
}

template <typename In>
Vector from_integers(const Field& leaf, const Vector& stored) {
  const Type type = leaf.type;
  const TimeUnit unit = leaf.annotation.unit;
  const auto micros = [&](In value) -> Int128 {
    return unit == TimeUnit::kNanos ? floor_divide(value, 1000)
                                    : Int128{value} * (unit == TimeUnit::kMillis ? 1000 : 1);
  };
  const auto widen = [&](In value) {
    return leaf.annotation.is_signed ? Int128{value} : Int128{static_cast<std::make_unsigned_t<In>>(value)};
  };
  if (type.id == TypeId::kNumeric && type.storage() == Storage::kInt64 && leaf.annotation.is_signed) {
    const auto most = static_cast<int64_t>(kPowersOfTen[type.precision] - 1);
    check_range(vectorised<lies_within>(stored, -most, most), type);
    return sizeof(In) == sizeof(int64_t) ? stored.retyped(type) : vectorised<widened>(stored, type);
  }
  switch (type.id) {
    case TypeId::kSmallint:
      return mapped<int16_t, In>(
          stored, type, [&](In value) { return check_range(value == static_cast<int16_t>(value), type), value; });
    case TypeId::kBigint: return mapped<int64_t, In>(stored, type, widen);
    case TypeId::kNumeric: return numerics<In>(stored, type, widen);
    case TypeId::kDate:
      if (vectorised<lies_within>(stored, kFirstDate, kLastDate)) return stored.retyped(type);
      return mapped<int32_t, In>(stored, type, [&](In value) -> int32_t {
        if (stands_for_infinity(value)) return infinite<int32_t>(value > 0);
        return check_range(value >= kFirstDate && value <= kLastDate, type), value;
      });
    case TypeId::kTime:
      return mapped<int64_t, In>(stored, type, [&](In value) {
        return check_range(value >= 0 && micros(value) <= kMicrosPerDay, type), micros(value);
      });
    default:
      return mapped<int64_t, In>(stored, type, [&](In value) -> int64_t {
        if (stands_for_infinity(value)) [[unlikely]]
          return infinite<int64_t>(value > 0);
        return check_range(is_valid_timestamp(micros(value)), type), micros(value);
      });
  }
}

Vector texts_from(const Field& leaf, const Vector& stored) {
  const std::span<const Text> values(stored.data<Text>(), stored.size());
  if (leaf.annotation.kind == Logical::kDecimal) {
    Vector result(TypeId::kText, values.size());
    for (size_t i = 0; i < values.size(); ++i)
      result.mutable_data<Text>()[i] = result.store(wide_decimal(values[i].view(), leaf.annotation.scale));
    return result;
  }
  for (const Text& text : values) {
    if (find_invalid_utf8(text.view()) == std::string_view::npos) continue;
    throw Error(SqlState::kCharacterNotInRepertoire, "a text is not UTF-8, or holds a NUL byte")
        .hint("Give the column the type bytea with the option types.");
  }
  return stored.retyped(TypeId::kText);
}

Vector from_bytes(const Field& leaf, const Vector& stored) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  const Type type = leaf.type;
  if (leaf.is_parsed()) return cast(stored.type().id == TypeId::kText ? stored : texts_from(leaf, stored), type);
  if (type.is_string()) return texts_from(leaf, stored).retyped(type);
  switch (type.id) {
    case TypeId::kNumeric:
      return numerics<Text>(stored, type, [&](const Text& bytes) { return signed_from(bytes.view(), type); });
    case TypeId::kReal:
      return mapped<float, Text>(stored, type,
                                 [](const Text& bytes) { return from_half(read_at<uint16_t>(bytes, 0)); });
    case TypeId::kUuid:
      return mapped<Int128, Text>(stored, type, [&](const Text& bytes) {
        return static_cast<UInt128>(signed_from(bytes.view(), type)) ^ UInt128 { 1 } << 127;
      });
    case TypeId::kInterval:
      return mapped<Interval, Text>(stored, type, [](const Text& bytes) {
        return Interval{read_at<int32_t>(bytes, 0), read_at<int32_t>(bytes, 4),
                        int64_t{read_at<uint32_t>(bytes, 8)} * 1000};
      });
    default:
      return mapped<int64_t, Text>(stored, type, [](const Text& bytes) {
        return checked_timestamp(Int128{read_at<int32_t>(bytes, 8) - kJulianDayOf1970} * kMicrosPerDay +
                                 floor_divide(read_at<int64_t>(bytes, 0), 1000));
      });
  }
}

}  // namespace

void settle_group(Field& group) {
  if (group.annotation.kind == Logical::kVariant) {
    group.shape = Field::Shape::kJson;
    group.type = TypeId::kJsonb;
  } else if (group.collection() == Logical::kNone) {
    std::vector<Type> types;
    std::vector<std::string> names;
    for (const Field& member : group.fields) {
      types.push_back(member.whole_type());
      names.push_back(member.name);
    }
    group.shape = Field::Shape::kRow;
    group.type = Type::row_of(std::move(types), std::move(names));
  } else if (group.collection() == Logical::kMap || group.element().collection() == Logical::kList) {
    group.shape = Field::Shape::kJson;
    group.type = kOtherNesting;
  } else {
    group.shape = Field::Shape::kArray;
    group.type = Type::array_of(group.element().type);
  }
}

Logical Field::collection() const {
  if (fields.size() != 1 || fields[0].repetition != Repetition::kRepeated) return Logical::kNone;
  if (annotation.kind == Logical::kMap) return fields[0].fields.size() == 2 ? Logical::kMap : Logical::kList;
  return annotation.kind == Logical::kList ? Logical::kList : Logical::kNone;
}

const Field& Field::element() const {
  // The format's rules for older lists, whose repeated field is itself the element.
  const Field& inner = fields[0];
  const bool is_element = inner.fields.size() != 1 || inner.fields[0].repetition == Repetition::kRepeated ||
                          inner.name == "array" || inner.name == name + "_tuple";
  return is_element ? inner : inner.fields[0];
}

Type Field::whole_type() const {
  if (repetition != Repetition::kRepeated) return type;
  return type.is_array() ? kOtherNesting : Type::array_of(type);
}

bool Field::is_parsed() const {
  return physical >= Physical::kBytes &&
         (!type.is_basic() || (type.id == TypeId::kInterval && annotation.kind == Logical::kString));
}

std::vector<Field> read_fields(const Footer& footer) {
  const std::vector<SchemaElement>& schema = footer.schema;
  require(!schema.empty() && schema[0].children > 0, "it has no columns");
  Field root{schema[0]};
  std::span<const SchemaElement> rest = std::span(schema).subspan(1);
  read_children(rest, root, 0);
  const std::vector<std::string> told = cache::read_record(footer.declared_types);
  std::map<std::string_view, std::string_view> declared;
  for (size_t i = 0; i + 1 < told.size(); i += 2) declared[told[i]] = told[i + 1];
  for (Field& field : root.fields) {
    if (const std::optional<Type> type = cache::type_in_record(declared[field.name])) adopt_type(field, *type);
  }
  return std::move(root.fields);
}

Type stored_type(Physical physical) {
  using enum TypeId;
  return std::array{kBoolean, kInteger, kBigint, kBytea, kReal, kDouble, kBytea, kBytea}[static_cast<size_t>(physical)];
}

Vector to_logical(const Field& leaf, const Vector& stored) {
  if (leaf.annotation.kind == Logical::kAlwaysNull) return Vector::all_null(leaf.type, stored.size());
  if (stored.type() == leaf.type) return stored;
  if (leaf.physical == Physical::kInt32) return from_integers<int32_t>(leaf, stored);
  return leaf.physical == Physical::kInt64 ? from_integers<int64_t>(leaf, stored) : from_bytes(leaf, stored);
}

}  // namespace tenon::connectors::parquet
