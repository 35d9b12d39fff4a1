#pragma once

#include "odbc_driver/client.h"
#include "odbc_driver/rowset.h"

namespace tenon::odbc {

// Where SQLGetData puts a value.
struct DataTarget {
  CType type;
  SQLPOINTER data;
  SQLLEN capacity;
  SQLLEN* length;
};

// One statement's outcome, and a forward-only position in its rows. It must go before its Client does.
class Cursor {
 public:
  // `max_rows` of 0 is no limit.
  Cursor(Client& client, std::unique_ptr<Response> response, size_t max_rows);
  ~Cursor() { client_.close(*response_); }
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;

  // Nothing for a statement that returns no rows.
  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const { return response_->columns; }
  // The rows that the statement changed; -1 for a query.
  [[nodiscard]] SQLLEN row_count() const { return row_count_; }
  void add_to_row_count(SQLLEN rows) { row_count_ += row_count_ < 0 ? 0 : rows; }
  [[nodiscard]] const std::string& tag() const { return response_->tag; }
  // Of the first row of the rowset, from 1; 0 if there is none.
  [[nodiscard]] size_t row_number() const { return rowset_size_ == 0 ? 0 : fetched_ - rowset_size_ + 1; }

  // Lets the statement run to its end, and holds its rows in memory.
  void receive_all(Wait& wait) { client_.receive_all(*response_, wait); }
  // For the driver's own queries, in place of fetch().
  [[nodiscard]] std::optional<Batch> next_batch(Wait& wait) { return client_.next(*response_, wait); }

  SQLRETURN fetch(Rowset& rowset, Wait& wait);
  // `column` counts from 0. Text and binary data come in pieces over repeated calls.
  SQLRETURN get_data(size_t column, const DataTarget& target, Diagnostics& diagnostics);

 private:
  // How far SQLGetData has come in one value.
  struct Reading {
    size_t column;
    SQLSMALLINT c_type;
    std::optional<std::string_view> rest;
    bool done = false;
  };

  bool has_rows(Wait& wait);

  Client& client_;
  std::unique_ptr<Response> response_;
  TimeZone zone_;
  size_t max_rows_;
  SQLLEN row_count_ = -1;
  std::optional<Error> failure_;
  Batch batch_;
  size_t next_row_ = 0;  // in `batch_`
  size_t fetched_ = 0;
  size_t rowset_size_ = 0;
  std::optional<Reading> reading_;
  ByteConverter converter_;
};

}  // namespace tenon::odbc
