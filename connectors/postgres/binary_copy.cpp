#include "connectors/postgres/binary_copy.h"

#include <utility>

#include "connectors/remote/row_memory.h"
#include "core/charge.h"
#include "types/binary.h"

namespace tenon::connectors::postgres {
namespace {

void read_value(std::string_view data, const Column& column, Vector& vector, size_t row, std::string& stored) {
  // The server has checked these, and their binary form is the stored one.
  if (column.type.is_string()) return vector.set_item(row, data);
  try {
    stored.clear();
    read_binary(column.type, data, stored);
  } catch (const Error& error) {
    throw Error(SqlState::kNumericValueOutOfRange, "column \"{}\": a value does not fit Tenon's type {}", column.name,
                column.type.name())
        .detail("{}", error.message())
        .hint("Declare the column as text in CREATE FOREIGN TABLE.");
  }
  vector.set_item(row, stored);
}

}  // namespace

// The server sends one message for each row. The first starts with the header.
remote::Cursor read_binary_copy(Client& client, std::vector<Column> columns) {
  return [&client, columns = std::move(columns), is_first = true, has_ended = false,
          buffers = std::make_shared<Charge>("a row of PostgreSQL")]() mutable {
    constexpr size_t kSignatureAndFlags = 15;
    Batch batch;
    std::string stored;
    for (const Column& column : columns) batch.columns.emplace_back(column.type, kBatchRows);
    for (size_t bytes = 0; !has_ended && batch.size < kBatchRows && bytes < remote::kBatchTextBytes; ++batch.size) {
      BinaryInput data(client.next_copy_data());
      bytes += data.left();
      // libpq has it twice, as it came and as it was handed out.
      if (data.left() > remote::kLongestUsualRow) buffers->resize(client.longest_message() + data.left());
      if (std::exchange(is_first, false)) {
        data.take(kSignatureAndFlags);
        data.field();
      }
      if (data.number<int16_t>() == -1) {
        has_ended = client.next_copy_data().empty();
        TENON_CHECK(has_ended);
        break;
      }
      for (size_t i = 0; i < columns.size(); ++i) {
        const std::optional<std::string_view> field = data.field();
        field ? read_value(*field, columns[i], batch.columns[i], batch.size, stored)
              : batch.columns[i].set_null(batch.size);
      }
    }
    for (Vector& column : batch.columns) column.truncate(batch.size);
    return batch;
  };
}

}  // namespace tenon::connectors::postgres
