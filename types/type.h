#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/int128.h"
#include "types/text.h"

namespace tenon {

struct Interval {
  int32_t months;
  int32_t days;
  int64_t micros;

  // Intervals compare by this: a month is 30 days and a day 24 hours.
  [[nodiscard]] Int128 span() const { return (Int128{months} * 30 + days) * 86'400'000'000 + micros; }
  friend bool operator==(const Interval& a, const Interval& b) { return a.span() == b.span(); }
  friend bool operator<(const Interval& a, const Interval& b) { return a.span() < b.span(); }
};

// The numbers are part of the column-batch format and of stored ones, so a new type comes last.
enum class TypeId : uint8_t {
  kUnknown,      // Text: a quoted literal, NULL or parameter whose type its context will give
  kBoolean,      // uint8_t, 0 or 1
  kSmallint,     // int16_t
  kInteger,      // int32_t
  kBigint,       // int64_t
  kNumeric,      // the value times 10^scale: int64_t up to 18 digits, else Int128
  kReal,         // float
  kDouble,       // double
  kText,         // Text, UTF-8
  kVarchar,      // Text
  kChar,         // Text, padded with spaces to the length
  kBytea,        // Text, any bytes
  kDate,         // int32_t days since 1970-01-01
  kTime,         // int64_t microseconds since midnight
  kTimestamp,    // int64_t microseconds since 1970-01-01
  kTimestampTz,  // the same, in UTC
  kInterval,     // Interval
  kUuid,         // Int128: the bytes read big-endian, with the top bit flipped so that signed order is byte order
  // The types above are the basic ones. Where a reader knows no others, each of the rest leaves as its basic_type().
  kOid,           // int64_t, from 0 to 2^32 - 1
  kRegclass,      // Text: an object's OID and name; see object_names/
  kRegtype,       // the same
  kRegproc,       // the same
  kRegnamespace,  // the same
  kRegrole,       // the same
  kArray,         // Text; see arrays/
  kVector,        // the same, from 0 and printed with spaces: int2vector and oidvector
  kRow,           // Text; see rows/
  kPlainNumeric,  // Text: a number of any size with a scale of its own; see decimal/
  kEnum,          // Text: the number of a label; see enums/
  kJson,          // Text, as it was written
  kJsonb,         // Text; see json/
  kJsonPath,      // Text, as it was written
  kInet,          // Text; see network/
  kCidr,          // the same
  kMoney,         // int64_t cents
  kTimeTz,        // int64_t; see times/time_with_zone.h
  kCollatedText,  // Text, which compares by a collation; see collations/
};

enum class Storage : uint8_t { kUInt8, kInt16, kInt32, kInt64, kInt128, kFloat, kDouble, kText, kInterval };

struct TypeOperations;
struct TypeDetail;

// In the order of TypeId. In the ODBC driver it ends with kOid.
extern const std::span<const TypeOperations* const> kTypeTable;

struct Type {
  static constexpr int kMaxPrecision = 38;
  static constexpr int kMaxInt64Precision = 18;

  TypeId id = TypeId::kUnknown;
  uint8_t precision = 0;  // kNumeric only
  uint8_t scale = 0;      // kNumeric only
  // The characters of varchar(n) and char(n), or 0 for no bound. For a time or an interval, PostgreSQL's modifier
  // plus 1.
  int32_t length = 0;

  Type() = default;
  Type(TypeId type_id) : id(type_id) {}  // NOLINT(google-explicit-constructor)
  // Throws 54001 for a type that is nested too deeply, or has too many parts.
  Type(TypeId type_id, TypeDetail detail);
  static Type numeric(int precision, int scale) {
    Type type(TypeId::kNumeric);
    type.precision = static_cast<uint8_t>(precision);
    type.scale = static_cast<uint8_t>(scale);
    return type;
  }
  static Type widest_numeric(int scale) { return numeric(kMaxPrecision, scale); }
  static Type sized(TypeId id, int32_t length) {
    Type type(id);
    type.length = length;
    return type;
  }
  // `kind` is kArray or kVector. An array of arrays has the type of one of them, and one of literals holds text.
  static Type array_of(const Type& element, TypeId kind = TypeId::kArray);
  // Fields without names are f1, f2, and so on.
  static Type row_of(std::vector<Type> fields, std::vector<std::string> names = {});

  [[nodiscard]] const TypeOperations& operations() const { return *kTypeTable[static_cast<size_t>(id)]; }
  [[nodiscard]] const TypeDetail& detail() const;
  // An array's element, or a row's fields.
  [[nodiscard]] std::span<const Type> children() const;
  // kUnknown unless it is an array.
  [[nodiscard]] const Type& element_type() const;

  // Itself, unless it is a kCollatedText.
  [[nodiscard]] const Type& uncollated() const;

  [[nodiscard]] bool is_array() const { return id == TypeId::kArray || id == TypeId::kVector; }
  [[nodiscard]] bool is_object_name() const { return id >= TypeId::kRegclass && id <= TypeId::kRegrole; }
  [[nodiscard]] bool is_basic() const { return id < TypeId::kOid; }
  [[nodiscard]] Type basic_type() const {
    return uncollated().is_basic() ? uncollated() : Type(id == TypeId::kOid ? TypeId::kBigint : TypeId::kText);
  }
  [[nodiscard]] bool is_integer() const { return id >= TypeId::kSmallint && id <= TypeId::kBigint; }
  [[nodiscard]] bool is_float() const { return id == TypeId::kReal || id == TypeId::kDouble; }
  // The numbers of a fixed width, which a plain numeric is not.
  [[nodiscard]] bool is_number() const { return id >= TypeId::kSmallint && id <= TypeId::kDouble; }
  [[nodiscard]] bool is_numeric() const { return id == TypeId::kNumeric || id == TypeId::kPlainNumeric; }
  [[nodiscard]] bool is_any_number() const { return is_number() || id == TypeId::kPlainNumeric; }
  [[nodiscard]] bool is_string() const { return id >= TypeId::kText && id <= TypeId::kChar; }
  [[nodiscard]] bool is_json() const { return id == TypeId::kJson || id == TypeId::kJsonb; }
  // Whether values compare by their keys, and not as their storage does. See key.h.
  [[nodiscard]] bool has_key() const;
  // False for a type that SQL can neither compare nor sort, and for one that holds such a type.
  [[nodiscard]] bool is_comparable() const;
  [[nodiscard]] Storage storage() const;
  [[nodiscard]] size_t width() const;
  // As PostgreSQL spells it: "double precision", "numeric(9,2)", "character varying(20)".
  [[nodiscard]] std::string name() const;
  // The same without length, precision or scale.
  [[nodiscard]] std::string_view base_name() const;
  // The name in pg_type: "float8", "varchar".
  [[nodiscard]] std::string_view internal_name() const;
  // The OID in pg_type.
  [[nodiscard]] int32_t oid() const;

  bool operator==(const Type& other) const;

 private:
  std::shared_ptr<const TypeDetail> detail_;
};

struct Collation {
  std::string name;
  std::string locale;            // in ICU's words; empty for the order of bytes
  bool is_deterministic = true;  // texts that the locale takes for equal then compare by their bytes
  bool is_explicit = false;      // it is from COLLATE, and so beats a column's

  bool operator==(const Collation&) const = default;
};

// What a type has beyond its id and its modifiers. It never changes, and copies of the type share it.
struct TypeDetail {
  std::vector<Type> children;
  std::vector<std::string> names;  // of a row's fields, or an enum's labels as they were added
  // Each of these stands in for the one in the type's operations, unless it is empty or 0.
  std::string name;
  std::string internal_name;
  int32_t oid = 0;
  int32_t array_oid = 0;
  Collation collation;  // of kCollatedText, whose one child is the text type that it is otherwise

  std::vector<uint32_t> ranks;  // the place of each of an enum's labels in its order

  // Type's constructor counts these.
  size_t depth = 0;
  size_t part_count = 0;

  bool operator==(const TypeDetail&) const = default;
};

// The p and s of a numeric(p,s). A plain numeric has them in its `length`, as PostgreSQL's modifier has, if it is not
// 0.
[[nodiscard]] inline std::pair<int, int> numeric_bounds(const Type& type) {
  if (type.id != TypeId::kPlainNumeric) return {type.precision, type.scale};
  return {type.length >> 16, ((type.length & 0x7FF) ^ 0x400) - 0x400};
}

// The type that a lower-case name stands for, in any of its spellings ("int8", "bigint", "double precision"),
// with its modifiers ({9, 2}). Nothing for an unknown name; throws for modifiers that do not fit.
[[nodiscard]] std::optional<Type> type_from_name(std::string_view name, const std::vector<int>& modifiers = {});

struct Column {
  std::string name;
  Type type;
  bool nullable = true;

  bool operator==(const Column&) const = default;
};

// Renames repeated columns to year, year_1, and so on.
void make_names_unique(std::vector<std::string>& names);

// Calls `visitor.operator()<T>()` with the C++ type that holds values of `type`.
template <typename Visitor>
decltype(auto) visit_storage(const Type& type, Visitor&& visitor) {
  switch (type.storage()) {
    case Storage::kUInt8: return visitor.template operator()<uint8_t>();
    case Storage::kInt16: return visitor.template operator()<int16_t>();
    case Storage::kInt32: return visitor.template operator()<int32_t>();
    case Storage::kInt64: return visitor.template operator()<int64_t>();
    case Storage::kInt128: return visitor.template operator()<Int128>();
    case Storage::kFloat: return visitor.template operator()<float>();
    case Storage::kDouble: return visitor.template operator()<double>();
    case Storage::kInterval: return visitor.template operator()<Interval>();
    case Storage::kText: break;
  }
  return visitor.template operator()<Text>();
}

// The same for code that only moves values: T is an integer of their width.
template <typename Visitor>
decltype(auto) visit_width(size_t width, Visitor&& visitor) {
  switch (width) {
    case 1: return visitor.template operator()<uint8_t>();
    case 2: return visitor.template operator()<uint16_t>();
    case 4: return visitor.template operator()<uint32_t>();
    case 8: return visitor.template operator()<uint64_t>();
    default: return visitor.template operator()<UInt128>();
  }
}

// SQL's order of non-NULL values: NaN equals itself and follows every number.
template <typename T>
bool sql_equal(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) return a == b || (a != a && b != b);
  return a == b;
}
template <typename T>
bool sql_less(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) return a < b || (a == a && b != b);
  return a < b;
}

}  // namespace tenon
