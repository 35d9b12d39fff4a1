#include "connectors/odbc/rows.h"

#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::connectors::odbc {
namespace {

// One column of a block of rows.
struct Buffer {
  SQLSMALLINT c_type = SQL_C_CHAR;
  size_t width = 0;
  std::vector<char> bytes;
  std::vector<SQLLEN> lengths;

  void make_room(size_t rows) {
    bytes.resize(rows * width);
    lengths.resize(rows);
  }
  [[nodiscard]] bool is_fixed() const {
    return c_type != SQL_C_CHAR && c_type != SQL_C_WCHAR && c_type != SQL_C_BINARY;
  }
};

// Drivers print exact numbers and times faithfully, but not floats.
SQLSMALLINT c_type_of(Type type) {
  if (type.is_integer()) return SQL_C_SBIGINT;
  if (type.is_float()) return SQL_C_DOUBLE;
  return type.id == TypeId::kBytea ? SQL_C_BINARY : type.is_string() ? SQL_C_WCHAR : SQL_C_CHAR;
}

class BlockReader {
 public:
  BlockReader(const Handle& statement, const std::vector<Column>& columns, bool revisits_blocks)
      : statement_(statement), revisits_blocks_(revisits_blocks) {
    constexpr size_t kUsualTextBytes = 256;
    constexpr size_t kLongestOtherBytes = 80;
    size_t row_bytes = 1;
    for (const Column& column : columns) {
      Buffer& buffer = buffers_.emplace_back(Buffer{c_type_of(column.type)});
      buffer.width = buffer.is_fixed() ? 8 : buffer.c_type == SQL_C_CHAR ? kLongestOtherBytes : kUsualTextBytes;
      if (!revisits_blocks && column.type.storage() == Storage::kText) {
        constexpr SQLULEN kMostBoundCharacters = 4000;
        SQLULEN size = 0;
        SQLSMALLINT ignored = 0;
        statement.check(TENON_ODBC(SQLDescribeColW)(statement.get(), buffers_.size(), nullptr, 0, &ignored, &ignored,
                                                    &size, &ignored, &ignored));
        is_bound_ &= size > 0 && size <= kMostBoundCharacters;
        buffer.width = 4 * std::min(size, kMostBoundCharacters) + kLongestOtherBytes;
      }
      row_bytes += buffer.width;
    }
    if (!is_bound_) return;
    statuses_.resize(std::clamp<size_t>(remote::kBatchTextBytes / row_bytes, 1, kBatchRows));
    statement.set_attribute(SQL_ATTR_ROW_ARRAY_SIZE, statuses_.size());
    statement.set_attribute(SQL_ATTR_ROW_STATUS_PTR, reinterpret_cast<uintptr_t>(statuses_.data()));
    statement.set_attribute(SQL_ATTR_ROWS_FETCHED_PTR, reinterpret_cast<uintptr_t>(&fetched_));
    for (size_t i = 0; i < buffers_.size(); ++i) {
      Buffer& buffer = buffers_[i];
      buffer.make_room(statuses_.size());
      statement.check(TENON_ODBC(SQLBindCol)(statement.get(), i + 1, buffer.c_type, buffer.bytes.data(), buffer.width,
                                             buffer.lengths.data()));
    }
  }

  Batch next() {
    Batch batch;
    for (const Buffer& buffer : buffers_) {
      const SQLSMALLINT c_type = buffer.c_type;
      batch.columns.emplace_back(c_type == SQL_C_SBIGINT  ? TypeId::kBigint
                                 : c_type == SQL_C_DOUBLE ? TypeId::kDouble
                                 : c_type == SQL_C_BINARY ? TypeId::kBytea
                                                          : TypeId::kText,
                                 kBatchRows);
    }
    for (bytes_ = 0; batch.size < kBatchRows && bytes_ < remote::kBatchTextBytes && next_row(); ++batch.size) {
      for (size_t i = 0; i < buffers_.size(); ++i) read_value(i, batch.columns[i], batch.size);
    }
    for (Vector& column : batch.columns) column.truncate(batch.size);
    return batch;
  }

 private:
  bool next_row() {
    if (is_bound_ && ++row_ < fetched_) return true;
    const SQLRETURN status = has_ended_ ? SQL_NO_DATA : TENON_ODBC(SQLFetch)(statement_.get());
    has_ended_ = !statement_.check(status);
    if (status == SQL_SUCCESS_WITH_INFO && !revisits_blocks_ && statement_.last_error().state().code() == "01004") {
      throw Error(SqlState::kStringDataRightTruncation, "a value is longer than the driver says that its column is");
    }
    if (has_ended_) fetched_ = 0;
    row_ = 0;
    if (std::count(statuses_.begin(), statuses_.begin() + fetched_, SQL_ROW_ERROR) > 0) throw statement_.last_error();
    return !has_ended_;
  }

  void read_value(size_t position, Vector& values, size_t row) {
    const Buffer& buffer = buffers_[position];
    if (is_bound_) {
      const SQLLEN length = buffer.lengths[row_];
      if (length == SQL_NULL_DATA) return values.set_null(row);
      if (buffer.is_fixed() || (length >= 0 && static_cast<size_t>(length) + 2 <= buffer.width)) {
        return store({&buffer.bytes[row_ * buffer.width], buffer.is_fixed() ? 8 : static_cast<size_t>(length)},
                     position, values, row);
      }
      statement_.check(TENON_ODBC(SQLSetPos)(statement_.get(), row_ + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE));
    }
    const std::optional<std::string> whole = statement_.get_data(position, buffer.c_type);
    whole ? store(*whole, position, values, row) : values.set_null(row);
  }

  void store(std::string_view bytes, size_t position, Vector& values, size_t row) {
    const Buffer& buffer = buffers_[position];
    bytes_ += bytes.size();
    if (buffer.is_fixed()) {
      TENON_CHECK(bytes.size() == 8);
      std::memcpy(values.mutable_data<int64_t>() + row, bytes.data(), bytes.size());
      return;
    }
    if (buffer.c_type == SQL_C_CHAR && bytes.starts_with("0000-00-00")) return values.set_null(row);
    if (buffer.c_type == SQL_C_WCHAR) {
      utf8_.clear();
      append_utf8(utf8_, bytes);
      bytes = utf8_;
    }
    values.mutable_data<Text>()[row] = values.store(bytes);
  }

  const Handle& statement_;

  bool revisits_blocks_;
  std::vector<Buffer> buffers_;
  bool is_bound_ = true;  // or else rows come one by one
  std::vector<SQLUSMALLINT> statuses_;
  SQLULEN fetched_ = 0;
  size_t row_ = 0;
  bool has_ended_ = false;
  size_t bytes_ = 0;
  std::string utf8_;
};

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

// Not every driver converts text to these types in an array of parameters.
Buffer parameter_buffer(Type type) {
  switch (sql_type_of(type)) {
    case SQL_BIT: return {SQL_C_BIT, 1};
    case SQL_TYPE_DATE: return {SQL_C_TYPE_DATE, sizeof(SQL_DATE_STRUCT)};
    case SQL_TYPE_TIMESTAMP: return {SQL_C_TYPE_TIMESTAMP, sizeof(SQL_TIMESTAMP_STRUCT)};
    default: return {c_type_of(type), 8};
  }
}

std::string moment_bytes(const Value& value) {
  const bool is_date = value.type().id == TypeId::kDate;
  const CivilDate date =
      civil_from_days(is_date ? value.get<int32_t>() : floor_divide(value.get<int64_t>(), kMicrosPerDay));
  if (date.year < 1 || date.year > 9999)
    throw Error(SqlState::kDatetimeFieldOverflow, "ODBC has no form for {}", to_text(value));
  const int64_t micros = is_date ? 0 : floor_modulo(value.get<int64_t>(), kMicrosPerDay);
  const auto part = [](int64_t number) { return static_cast<SQLUSMALLINT>(number); };
  const SQL_TIMESTAMP_STRUCT moment{static_cast<SQLSMALLINT>(date.year),
                                    part(date.month),
                                    part(date.day),
                                    part(micros / kMicrosPerHour),
                                    part(micros / kMicrosPerMinute % 60),
                                    part(micros / kMicrosPerSecond % 60),
                                    static_cast<SQLUINTEGER>(micros % kMicrosPerSecond * 1000)};
  return is_date ? bytes_of(SQL_DATE_STRUCT{moment.year, moment.month, moment.day}) : bytes_of(moment);
}

std::string parameter_bytes(const Value& value, SQLSMALLINT c_type) {
  switch (c_type) {
    case SQL_C_WCHAR: return std::string(WideText(value.string()).bytes());
    case SQL_C_BINARY: return value.string();
    case SQL_C_CHAR: return to_text(value);
    case SQL_C_BIT: return bytes_of(value.get<uint8_t>());
    case SQL_C_SBIGINT: return bytes_of(cast(value, TypeId::kBigint).get<int64_t>());
    case SQL_C_DOUBLE: return bytes_of(cast(value, TypeId::kDouble).get<double>());
    default: return moment_bytes(value);
  }
}

}  // namespace

SQLSMALLINT sql_type_of(Type type) {
  switch (type.id) {
    case TypeId::kBoolean: return SQL_BIT;
    case TypeId::kSmallint: return SQL_SMALLINT;
    case TypeId::kInteger: return SQL_INTEGER;
    case TypeId::kBigint: return SQL_BIGINT;
    case TypeId::kNumeric: return SQL_DECIMAL;
    case TypeId::kReal:
    case TypeId::kDouble: return SQL_DOUBLE;
    case TypeId::kBytea: return SQL_LONGVARBINARY;
    case TypeId::kDate: return SQL_TYPE_DATE;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: return SQL_TYPE_TIMESTAMP;
    default: return SQL_WVARCHAR;  // ODBC's own time has no fraction
  }
}

remote::Cursor read_rows(const Handle& statement, const std::vector<Column>& columns, bool revisits_blocks) {
  return [reader = std::make_shared<BlockReader>(statement, columns, revisits_blocks)] { return reader->next(); };
}

void send_rows(const Handle& statement, const Batch& rows) {
  constexpr size_t kLongestShortText = 4000;
  std::vector<std::vector<std::string>> values;
  std::vector<Buffer> buffers;
  size_t row_bytes = 0;
  for (const Vector& column : rows.columns) {
    Buffer& buffer = buffers.emplace_back(parameter_buffer(column.type()));
    for (std::string& value : values.emplace_back(rows.size)) {
      const size_t row = &value - values.back().data();
      if (!column.is_null(row)) value = parameter_bytes(column.value(row), buffer.c_type);
      if (!buffer.is_fixed()) buffer.width = std::max(buffer.width, value.size() + 2);
    }
    row_bytes += buffer.width;
  }
  // Every row takes the room of the longest.
  if (rows.size > 1 && row_bytes * rows.size > 4 * kMegabyte) {
    send_rows(statement, rows.slice(0, rows.size / 2));
    return send_rows(statement, rows.slice(rows.size / 2, rows.size - rows.size / 2));
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    Buffer& buffer = buffers[i];
    const Type type = rows.columns[i].type();
    buffer.make_room(rows.size);
    for (size_t row = 0; row < rows.size; ++row) {
      buffer.lengths[row] = rows.columns[i].is_null(row)
                                ? SQL_NULL_DATA
                                : values[i][row].copy(&buffer.bytes[row * buffer.width], buffer.width);
    }
    SQLSMALLINT sql_type = sql_type_of(type);
    size_t size = type.id == TypeId::kNumeric      ? type.precision
                  : sql_type == SQL_TYPE_TIMESTAMP ? 26
                                                   : buffer.width / (buffer.c_type == SQL_C_WCHAR ? 2 : 1);
    if (sql_type == SQL_WVARCHAR && size > kLongestShortText) sql_type = SQL_WLONGVARCHAR;
    const auto bind = TENON_ODBC(SQLBindParameter);
    statement.check(bind(statement.get(), i + 1, SQL_PARAM_INPUT, buffer.c_type, sql_type, size,
                         sql_type == SQL_TYPE_TIMESTAMP ? 6 : type.scale, buffer.bytes.data(), buffer.width,
                         buffer.lengths.data()));
  }
  std::vector<SQLUSMALLINT> statuses(rows.size, SQL_PARAM_SUCCESS);
  statement.set_attribute(SQL_ATTR_PARAMSET_SIZE, rows.size);
  statement.set_attribute(SQL_ATTR_PARAM_STATUS_PTR, reinterpret_cast<uintptr_t>(statuses.data()));
  const SQLRETURN outcome = TENON_ODBC(SQLExecute)(statement.get());
  statement.check(outcome);
  // A driver may go on after a row that fails, and only warn. MariaDB's calls such a row's fate unknown.
  const auto has_failed = [&](SQLUSMALLINT status) {
    return status == SQL_PARAM_ERROR ||
           (outcome == SQL_SUCCESS_WITH_INFO && status != SQL_PARAM_SUCCESS && status != SQL_PARAM_SUCCESS_WITH_INFO);
  };
  if (std::ranges::any_of(statuses, has_failed)) throw statement.last_error();
  while (statement.check(TENON_ODBC(SQLMoreResults)(statement.get()))) {
  }
  statement.set_attribute(SQL_ATTR_PARAM_STATUS_PTR, 0);
  statement.check(TENON_ODBC(SQLFreeStmt)(statement.get(), SQL_RESET_PARAMS));
}

}  // namespace tenon::connectors::odbc
