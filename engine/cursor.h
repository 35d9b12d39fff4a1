// DECLARE, FETCH and MOVE. A cursor goes only forward, and its query runs on as it is read.
#pragma once

#include "engine/name_lookup.h"
#include "engine/session.h"

namespace tenon::engine {

class Cursor {
 public:
  Cursor(NameLookup& names, sql::DeclareCursor& declare);

  [[nodiscard]] uint64_t number() const { return number_; }
  [[nodiscard]] bool is_held() const { return is_held_; }
  [[nodiscard]] const std::shared_ptr<Cancellation>& cancellation() const { return cancellation_; }
  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const { return rows_->columns(); }
  // Nothing at the end.
  [[nodiscard]] std::optional<Batch> next(uint64_t most_rows);

 private:
  uint64_t number_;
  bool is_held_;
  std::shared_ptr<Cancellation> cancellation_;
  std::unique_ptr<Result> rows_;
  std::optional<Log> concealing_log_;
  Batch unread_;
};

void declare_cursor(NameLookup& names, sql::DeclareCursor& declare);
// Throws 34000 where there is none.
[[nodiscard]] const std::shared_ptr<Cursor>& cursor_named(const SessionState& session, const std::string& name);
[[nodiscard]] std::unique_ptr<Result> fetch_rows(const SessionState& session, const sql::Fetch& fetch);

}  // namespace tenon::engine
