#pragma once

#include "odbc_driver/batch_store.h"
#include "odbc_driver/wait.h"

namespace tenon::odbc {

// One statement's outcome, and its rows by number, which come from the engine only as they are asked for.
// It must go before its Client does.
class Result {
 public:
  // `max_rows` of 0 is no limit. Unless it `keeps_rows`, the rows asked for must never go back.
  Result(Client& client, std::unique_ptr<Response> response, size_t max_rows, bool keeps_rows);
  ~Result() { client_.close(*response_); }
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;

  // Nothing for a statement that returns no rows.
  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const { return response_->columns; }
  [[nodiscard]] const Response& response() const { return *response_; }
  [[nodiscard]] const std::string& tag() const { return response_->tag; }
  // The rows that the statement changed; -1 for a query.
  [[nodiscard]] SQLLEN row_count() const { return row_count_; }
  void add_to_row_count(SQLLEN rows) { row_count_ += row_count_ < 0 ? 0 : rows; }

  // The batch that holds `row`, counted from 0, until the next call. Null past the end.
  [[nodiscard]] const BatchStore::Found* batch_with(size_t row, Wait& wait) {
    const bool is_current = current_.batch && row - current_.first_row < current_.batch->size;
    return is_current || seek(row, wait) ? &current_ : nullptr;
  }
  // Lets the statement run to its end, and gives the number of its rows. It keeps them, so unless it has done that
  // from the start, this comes before any is read.
  size_t receive_all(Wait& wait);

 private:
  bool seek(size_t row, Wait& wait);
  // Makes the engine's next batch the current one.
  bool receive(Wait& wait);

  Client& client_;
  std::unique_ptr<Response> response_;
  size_t max_rows_;
  SQLLEN row_count_ = -1;
  size_t received_ = 0;
  BatchStore::Found current_;
  std::optional<BatchStore> store_;
  std::optional<Error> failure_;
};

}  // namespace tenon::odbc
