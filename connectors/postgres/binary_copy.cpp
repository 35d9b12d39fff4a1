#include "connectors/postgres/binary_copy.h"

#include <bit>
#include <utility>

#include "connectors/remote/row_memory.h"
#include "core/charge.h"
#include "core/datetime.h"
#include "core/decimal.h"

namespace tenon::connectors::postgres {
namespace {

constexpr int64_t kDaysTo2000 = days_from_civil({2000, 1, 1});

std::string_view take_data(std::string_view& data, size_t count) {
  if (count > data.size()) [[unlikely]]
    throw Error(SqlState::kProtocolViolation, "a row of COPY data ends early");
  const std::string_view taken(data.data(), count);
  data.remove_prefix(count);
  return taken;
}

template <typename T>
T take_big_endian(std::string_view& data) {
  std::array<char, sizeof(T)> bytes;
  const std::string_view taken = take_data(data, sizeof(T));
  std::reverse_copy(taken.begin(), taken.end(), bytes.begin());
  return std::bit_cast<T>(bytes);
}

[[noreturn]] void throw_unfit(const Column& column, std::string_view what) {
  throw Error(SqlState::kNumericValueOutOfRange, "column \"{}\": {} does not fit Tenon's type {}", column.name, what,
              column.type.name())
      .hint("Declare the column as text in CREATE FOREIGN TABLE.");
}

// Digits of base 10,000, of which the first counts 10,000 ^ weight.
Int128 read_numeric(std::string_view data, const Column& column) {
  constexpr uint16_t kNegative = 0x4000;
  const auto count = take_big_endian<uint16_t>(data);
  const auto weight = take_big_endian<int16_t>(data);
  const auto sign = take_big_endian<uint16_t>(data);
  take_data(data, 2);
  if (sign != 0 && sign != kNegative) throw_unfit(column, "NaN or infinity");
  Int128 scaled = 0;
  for (int i = 0; i < count; ++i) {
    const Int128 digit = take_big_endian<uint16_t>(data);
    const int power = 4 * (weight - i) + column.type.scale;
    if (power < 0) {
      if (power < -3 ? digit != 0 : digit % kPowersOfTen[-power] != 0) throw_unfit(column, "a number");
      scaled += digit / kPowersOfTen[std::min(-power, 4)];
    } else if (power < column.type.precision && fits_precision(digit, column.type.precision - power)) {
      scaled += digit * kPowersOfTen[power];
    } else if (digit != 0) {
      throw_unfit(column, "a number");
    }
  }
  return sign == kNegative ? -scaled : scaled;
}

template <typename T>
void put(Vector& vector, size_t row, T value) {
  vector.mutable_data<T>()[row] = value;
}

void read_value(std::string_view data, const Column& column, Vector& vector, size_t row) {
  switch (column.type.id) {
    case TypeId::kBoolean: return put(vector, row, take_big_endian<uint8_t>(data));
    case TypeId::kSmallint: return put(vector, row, take_big_endian<int16_t>(data));
    case TypeId::kInteger: return put(vector, row, take_big_endian<int32_t>(data));
    case TypeId::kBigint:
    case TypeId::kTime: return put(vector, row, take_big_endian<int64_t>(data));
    case TypeId::kReal: return put(vector, row, take_big_endian<float>(data));
    case TypeId::kDouble: return put(vector, row, take_big_endian<double>(data));
    case TypeId::kUuid: return put<Int128>(vector, row, take_big_endian<UInt128>(data) ^ UInt128{1} << 127);
    case TypeId::kNumeric:
      return column.type.precision <= Type::kMaxInt64Precision ? put<int64_t>(vector, row, read_numeric(data, column))
                                                               : put(vector, row, read_numeric(data, column));
    case TypeId::kDate: {
      const int64_t days = take_big_endian<int32_t>(data) + kDaysTo2000;
      if (days < kFirstDate || days > kLastDate) throw_unfit(column, "infinity");
      return put<int32_t>(vector, row, days);
    }
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: {
      const Int128 micros = Int128{take_big_endian<int64_t>(data)} + kDaysTo2000 * kMicrosPerDay;
      if (!is_valid_timestamp(micros)) throw_unfit(column, "infinity");
      return put<int64_t>(vector, row, micros);
    }
    case TypeId::kInterval: {
      const auto micros = take_big_endian<int64_t>(data);
      const auto days = take_big_endian<int32_t>(data);
      const auto months = take_big_endian<int32_t>(data);
      // From PostgreSQL 17 on.
      if ((months == INT32_MAX && days == INT32_MAX && micros == INT64_MAX) ||
          (months == INT32_MIN && days == INT32_MIN && micros == INT64_MIN)) {
        throw_unfit(column, "infinity");
      }
      return put(vector, row, Interval{months, days, micros});
    }
    default: return put(vector, row, vector.store(data));
  }
}

}  // namespace

// The server sends one message for each row. The first starts with the header.
remote::Cursor read_binary_copy(Client& client, std::vector<Column> columns) {
  return [&client, columns = std::move(columns), is_first = true, has_ended = false,
          buffers = std::make_shared<Charge>("a row of PostgreSQL")]() mutable {
    constexpr size_t kSignatureAndFlags = 15;
    Batch batch;
    for (const Column& column : columns) batch.columns.emplace_back(column.type, kBatchRows);
    for (size_t bytes = 0; !has_ended && batch.size < kBatchRows && bytes < remote::kBatchTextBytes; ++batch.size) {
      std::string_view data = client.next_copy_data();
      bytes += data.size();
      // libpq has it twice, as it came and as it was handed out.
      if (data.size() > remote::kLongestUsualRow) buffers->resize(client.longest_message() + data.size());
      if (std::exchange(is_first, false)) {
        take_data(data, kSignatureAndFlags);
        take_data(data, take_big_endian<uint32_t>(data));
      }
      if (take_big_endian<int16_t>(data) == -1) {
        has_ended = client.next_copy_data().empty();
        TENON_CHECK(has_ended);
        break;
      }
      for (size_t i = 0; i < columns.size(); ++i) {
        const auto size = take_big_endian<int32_t>(data);
        size < 0 ? batch.columns[i].set_null(batch.size)
                 : read_value(take_data(data, size), columns[i], batch.columns[i], batch.size);
      }
    }
    for (Vector& column : batch.columns) column.truncate(batch.size);
    return batch;
  };
}

}  // namespace tenon::connectors::postgres
