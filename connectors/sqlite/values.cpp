#include "connectors/sqlite/values.h"

#include <cmath>

#include "core/print.h"
#include "types/numbers/scaled.h"
#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::connectors::sqlite {
namespace {

bool is_exact_in_double(int64_t number) { return static_cast<Int128>(static_cast<double>(number)) == number; }

template <typename T>
bool store(Vector& vector, size_t row, T value) {
  vector.mutable_data<T>()[row] = value;
  return true;
}

// Only ISO 8601, as in SQLite's own date functions, which also turn an offset into UTC.
bool store_moment(std::string_view text, Vector& vector, size_t row) {
  DateTimeText parts;
  if (text.find('-') != 4 || parse_datetime(text, parts) != Parsed::kOk || !parts.days || !parts.zone_name.empty() ||
      *parts.days > kLastTimestampDate) {
    return false;
  }
  if (vector.type().id == TypeId::kDate) return parts.time.value_or(0) == 0 && store(vector, row, *parts.days);
  return store(vector, row,
               *parts.days * kMicrosPerDay + parts.time.value_or(0) - parts.utc_offset.value_or(0) * kMicrosPerSecond);
}

bool store_integer(int64_t number, Vector& vector, size_t row) {
  switch (vector.type().id) {
    case TypeId::kBigint: return store(vector, row, number);
    case TypeId::kDouble: return is_exact_in_double(number) && store(vector, row, static_cast<double>(number));
    case TypeId::kBoolean: return (number == 0 || number == 1) && store(vector, row, static_cast<uint8_t>(number));
    default: return read_text(std::to_string(number), vector, row);
  }
}

bool store_float(double number, Vector& vector, size_t row) {
  if (vector.type().id == TypeId::kDouble) return store(vector, row, number);
  if (vector.type().is_integer()) {
    return std::abs(number) < 0x1p63 && number == std::trunc(number) &&
           store_integer(static_cast<int64_t>(number), vector, row);
  }
  std::string text;
  append_float(text, number);
  return read_text(text, vector, row);
}

}  // namespace

bool read_text(std::string_view text, Vector& vector, size_t row) {
  const Type type = vector.type();
  if (find_invalid_utf8(text) != std::string_view::npos) return false;
  if (type.id == TypeId::kText) return store(vector, row, vector.store(text));
  if (type.id == TypeId::kDate || type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
    return store_moment(text, vector, row);
  }
  if (Int128 scaled = 0; type.id == TypeId::kNumeric) {
    if (parse_numeric(text, type, scaled) != Parsed::kOk) return false;
    return type.storage() == Storage::kInt64 ? store(vector, row, static_cast<int64_t>(scaled))
                                             : store(vector, row, scaled);
  }
  try {
    vector.set(row, cast(Value::text(text), type, {.is_explicit = false}));
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool read_value(const Statement& statement, int position, const SourceColumn& source, Vector& vector, size_t row) {
  const StorageClass stored = statement.storage_class(position);
  const Type& type = vector.type();
  if (stored == StorageClass::kNull ||
      (stored == StorageClass::kText && type.storage() != Storage::kText && statement.text(position).empty())) {
    vector.set_null(row);
    return source.column.nullable;
  }
  if (type.id == TypeId::kBytea) return store(vector, row, vector.store(statement.blob(position)));
  switch (stored) {
    case StorageClass::kInteger: return store_integer(statement.integer(position), vector, row);
    case StorageClass::kFloat: return store_float(statement.real(position), vector, row);
    case StorageClass::kText: return !source.refuses_text && read_text(statement.text(position), vector, row);
    default: return false;
  }
}

void TypeGuess::see(const Statement& statement, int position) {
  switch (statement.storage_class(position)) {
    case StorageClass::kInteger:
      has_integer_ = true;
      has_wide_integer_ |= !is_exact_in_double(statement.integer(position));
      break;
    case StorageClass::kFloat: has_float_ = true; break;
    case StorageClass::kText: has_text_ |= !statement.text(position).empty(); break;
    case StorageClass::kBlob: has_blob_ = true; break;
    case StorageClass::kNull: break;
  }
}

Type TypeGuess::type() const {
  if (has_blob_) return TypeId::kBytea;
  if (has_text_ || (has_float_ && has_wide_integer_)) return TypeId::kText;
  return has_float_ ? TypeId::kDouble : has_integer_ ? TypeId::kBigint : TypeId::kText;
}

}  // namespace tenon::connectors::sqlite
