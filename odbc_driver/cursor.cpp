#include "odbc_driver/cursor.h"

#include "core/parse.h"

namespace tenon::odbc {

Cursor::Cursor(Client& client, std::unique_ptr<Response> response, size_t max_rows)
    : client_(client),
      response_(std::move(response)),
      zone_(client.zone()),
      max_rows_(max_rows > 0 ? max_rows : SIZE_MAX) {
  if (columns()) return;
  // A tag's last word is its count, if it has one: INSERT 0 3.
  int64_t count = 0;
  row_count_ = parse_integer(std::string_view(tag()).substr(tag().rfind(' ') + 1), count) == Parsed::kOk ? count : 0;
}

bool Cursor::has_rows(Wait& wait) {
  if (fetched_ == max_rows_) return false;
  if (next_row_ < batch_.size) return true;
  std::optional<Batch> batch = client_.next(*response_, wait);
  if (!batch) return false;
  TENON_CHECK(columns() && batch->columns.size() == columns()->size());
  simplify(*batch, zone_);
  batch_ = std::move(*batch);
  next_row_ = 0;
  return true;
}

SQLRETURN Cursor::fetch(Rowset& rowset, Wait& wait) {
  reading_.reset();
  rowset_size_ = 0;
  // A failed fetch may have used up rows, so going on would leave a gap.
  if (failure_) throw Error(*failure_);
  try {
    while (rowset.room() > 0 && has_rows(wait)) {
      const size_t count = std::min({rowset.room(), batch_.size - next_row_, max_rows_ - fetched_});
      rowset.append(batch_, next_row_, count);
      next_row_ += count;
      fetched_ += count;
    }
  } catch (const std::exception&) {
    failure_ = current_error();
    client_.close(*response_);
    throw;
  }
  if (fetched_ == max_rows_) client_.close(*response_);
  rowset_size_ = rowset.size();
  return rowset.finish();
}

SQLRETURN Cursor::get_data(size_t column, const DataTarget& target, Diagnostics& diagnostics) {
  if (rowset_size_ == 0) throw Error(kBadCursorState, "the cursor is not on a row");
  if (rowset_size_ > 1) throw not_implemented("SQLGetData in a rowset of more than one row");
  if (!reading_ || reading_->column != column || reading_->c_type != target.type.code) {
    reading_ = Reading{.column = column, .c_type = target.type.code};
  }
  Reading& reading = *reading_;
  if (reading.done) return SQL_NO_DATA;

  const Vector& values = batch_.columns[column];
  const size_t row = next_row_ - 1;
  if (values.is_null(row)) {
    if (target.length == nullptr) throw missing_indicator();
    *target.length = SQL_NULL_DATA;
    reading.done = true;
  } else if (const size_t size = c_type_size(target.type.code); size > 0) {
    if (target.data == nullptr) throw Error(kNullPointer, "SQLGetData has no buffer");
    if (!to_fixed(values, row, target.type, target.data)) diagnostics.add(fraction_warning());
    store(target.length, size);
    reading.done = true;
  } else {
    if (target.capacity < 0) throw Error(kBadLength, "a buffer's length is negative");
    const TextBuffer buffer{target.data, target.capacity, text_unit(target.type.code)};
    if (!reading.rest) reading.rest = converter_.convert(values, row, buffer);
    store(target.length, reading.rest->size());
    reading.done = buffer.put(*reading.rest);
    if (!reading.done) {
      reading.rest->remove_prefix(buffer.room());
      diagnostics.add(truncation_warning());
    }
  }
  return SQL_SUCCESS;
}

}  // namespace tenon::odbc
