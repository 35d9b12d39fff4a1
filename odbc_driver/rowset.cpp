#include "odbc_driver/rowset.h"

#include <chrono>

#include "types/numbers/scaled.h"
#include "types/times/datetime.h"

namespace tenon::odbc {
namespace {

void put_length(char* at, SQLLEN length) {
  if (at != nullptr) std::memcpy(at, &length, sizeof(length));
}

// The indicator goes first, because the two are usually one buffer.
void put_present(const BoundArray& array, size_t row, size_t length) {
  put_length(array.indicator(row), 0);
  put_length(array.length(row), static_cast<SQLLEN>(length));
}

}  // namespace

Error truncation_warning() { return {kTruncated, "the value is cut to fit its buffer"}; }

Error fraction_warning() { return {kFractionLost, "the C type cannot hold the value's fraction"}; }

Error missing_indicator() { return {kIndicatorRequired, "the value is NULL, but there is no indicator to say so"}; }

Rowset::Rowset(const Descriptor& buffers, const Descriptor& columns, const RowsetShape& shape, Diagnostics& diagnostics)
    : buffers_(buffers), columns_(columns), shape_(shape), diagnostics_(diagnostics) {
  for (size_t i = 0; i < buffers.records().size(); ++i) {
    const Record& record = buffers.records()[i];
    if (!record.is_bound()) continue;
    // Whatever would fail for every row fails now, before any row is used up.
    static_cast<void>(normal_c_type(record.type.code, columns.existing(static_cast<SQLLEN>(i) + 1).type.code));
  }
  store(shape.rows_fetched, 0);
}

void Rowset::append(const Batch& batch, size_t first, size_t count) {
  for (size_t i = 0; shape_.retrieves_data && i < buffers_.records().size(); ++i) {
    const Record& record = buffers_.records()[i];
    if (!record.is_bound()) continue;
    const CType type = record.c_type(columns_.records()[i].type.code);
    const BoundArray array(buffers_.header(), record, type.code);
    append_run({batch.columns[i], first, count, i, array, type, record.octet_length});
  }
  size_ += count;
}

void Rowset::append_run(const Run& run) {
  const Type& type = run.values.type();
  const SQLSMALLINT c_type = run.type.code;
  const size_t fixed_size = c_type_size(c_type);
  if (run.array.data(0) != nullptr) {
    if (is_stored_as(type, c_type)) return copy_same(run);
    if (type.id == TypeId::kDate && c_type == SQL_C_TYPE_DATE) return copy_dates(run);
    if (type.is_string() && c_type == SQL_C_CHAR && kNarrowIsUtf8) return copy_texts(run);
    if (type.id == TypeId::kNumeric && type.storage() == Storage::kInt64 && c_type == SQL_C_CHAR) {
      return print_numerics(run);
    }
  } else if (fixed_size > 0) {
    return convert_each(run, [&](size_t /*from*/, size_t /*to*/) { return fixed_size; });
  }
  convert_each(run, [&](size_t from, size_t to) {
    return fixed_size > 0 ? put_fixed(run, from, to) : put_bytes(run, from, to);
  });
}

size_t Rowset::put_fixed(const Run& run, size_t from, size_t to) {
  if (!to_fixed(run.values, from, run.type, run.array.data(to))) {
    mark(run, to, SQL_ROW_SUCCESS_WITH_INFO, fraction_warning());
  }
  return c_type_size(run.type.code);
}

size_t Rowset::put_bytes(const Run& run, size_t from, size_t to) {
  const TextBuffer buffer{run.array.data(to), run.capacity, text_unit(run.type.code)};
  const std::string_view bytes = converter_.convert(run.values, from, buffer);
  if (!buffer.put(bytes) && buffer.data != nullptr) mark(run, to, SQL_ROW_SUCCESS_WITH_INFO, truncation_warning());
  return bytes.size();
}

void Rowset::copy_texts(const Run& run) {
  convert_each(
      run, [&, texts = run.values.data<Text>(), array = run.array, capacity = run.capacity](size_t from, size_t to) {
        const std::string_view text = texts[from].view();
        if (static_cast<SQLLEN>(text.size()) >= capacity) return put_bytes(run, from, to);
        *std::copy(text.begin(), text.end(), array.data(to)) = '\0';
        return text.size();
      });
}

void Rowset::copy_dates(const Run& run) {
  constexpr int64_t kFirst = days_from_civil({1, 1, 1});
  constexpr int64_t kLast = days_from_civil({9999, 12, 31});
  convert_each(run, [&, days = run.values.data<int32_t>(), array = run.array](size_t from, size_t to) {
    if (days[from] < kFirst || days[from] > kLast) return put_fixed(run, from, to);
    const std::chrono::year_month_day civil{std::chrono::sys_days(std::chrono::days(days[from]))};
    const SQL_DATE_STRUCT date{static_cast<SQLSMALLINT>(static_cast<int>(civil.year())),
                               static_cast<SQLUSMALLINT>(static_cast<unsigned>(civil.month())),
                               static_cast<SQLUSMALLINT>(static_cast<unsigned>(civil.day()))};
    std::memcpy(array.data(to), &date, sizeof(date));
    return sizeof(date);
  });
}

void Rowset::print_numerics(const Run& run) {
  const Type& type = run.values.type();
  convert_each(run, [&, values = run.values.data<int64_t>(), array = run.array, capacity = run.capacity,
                     scale = int{type.scale}](size_t from, size_t to) {
    const bool negative = values[from] < 0;
    uint64_t rest = negative ? -static_cast<uint64_t>(values[from]) : values[from];
    int digits = scale + 1;
    while (digits <= Type::kMaxInt64Precision && rest >= static_cast<uint64_t>(kPowersOfTen[digits])) ++digits;
    const size_t size = digits + (negative ? 1 : 0) + (scale > 0 ? 1 : 0);
    if (static_cast<SQLLEN>(size) >= capacity) return put_bytes(run, from, to);
    char* next = array.data(to) + size;
    *next = '\0';
    for (int place = 0; place < digits; ++place, rest /= 10) {
      if (place == scale && scale > 0) *--next = '.';
      *--next = static_cast<char>('0' + rest % 10);
    }
    if (negative) *--next = '-';
    return size;
  });
}

void Rowset::copy_same(const Run& run) {
  visit_width(run.values.type().width(), [&]<typename T>() {
    const char* values = run.values.data<char>();
    const bool contiguous = run.array.data_stride() == sizeof(T);
    if (contiguous) std::memcpy(run.array.data(size_), values + run.first * sizeof(T), run.count * sizeof(T));
    convert_each(run, [&](size_t from, size_t to) {
      if (!contiguous) std::memcpy(run.array.data(to), values + from * sizeof(T), sizeof(T));
      return sizeof(T);
    });
  });
}

template <typename Convert>
void Rowset::convert_each(const Run& run, Convert convert) {
  // Copies, so that the loop need not read them again after each write through a char pointer.
  const BoundArray array = run.array;
  const uint8_t* nulls = run.values.nulls();
  for (size_t from = run.first, to = size_, end = run.first + run.count; from < end; ++from, ++to) {
    if (nulls != nullptr && nulls[from] != 0) {
      put_null(run, to);
      continue;
    }
    try {
      put_present(array, to, convert(from, to));
    } catch (const Error& error) {
      mark(run, to, SQL_ROW_ERROR, error);
    }
  }
}

void Rowset::put_null(const Run& run, size_t row) {
  if (run.array.indicator(row) == nullptr) return mark(run, row, SQL_ROW_ERROR, missing_indicator());
  put_length(run.array.indicator(row), SQL_NULL_DATA);
}

void Rowset::mark(const Run& run, size_t row, SQLUSMALLINT status, const Error& error) {
  if (row >= statuses_.size()) statuses_.resize(row + 1, SQL_ROW_SUCCESS);
  if (statuses_[row] != SQL_ROW_ERROR) statuses_[row] = status;
  diagnostics_.add(Error(error).detail("In column \"{}\".", columns_.records()[run.column].name),
                   static_cast<SQLLEN>(row) + 1, static_cast<SQLINTEGER>(run.column) + 1);
}

SQLRETURN Rowset::finish() {
  store(shape_.rows_fetched, size_);
  if (size_ == 0) return SQL_NO_DATA;
  if (SQLUSMALLINT* statuses = shape_.statuses) {
    std::fill_n(statuses, size_, SQL_ROW_SUCCESS);
    std::fill_n(statuses + size_, room(), SQL_ROW_NOROW);
    std::copy(statuses_.begin(), statuses_.end(), statuses);
  }
  const size_t failed = std::count(statuses_.begin(), statuses_.end(), SQL_ROW_ERROR);
  return failed == size_ ? SQL_ERROR : SQL_SUCCESS;
}

}  // namespace tenon::odbc
