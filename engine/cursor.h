// DECLARE, FETCH and MOVE. A cursor's query runs on as it is read, but one that scrolls keeps all its rows at once.
#pragma once

#include "connectors/memory_table.h"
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
  [[nodiscard]] bool scrolls() const { return kept_ != nullptr; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] int64_t created() const { return created_; }

  // Rows count from 1. It starts at 0, and is one past the last row once it has run off the end.
  [[nodiscard]] int64_t position() const { return position_; }
  [[nodiscard]] bool is_on_row() const { return position_ > 0 && !is_past_end_; }
  // These two throw 55000 unless it scrolls.
  [[nodiscard]] int64_t row_count() const;
  [[nodiscard]] std::optional<Batch> previous(uint64_t most_rows);
  // Nothing at the end.
  [[nodiscard]] std::optional<Batch> next(uint64_t most_rows);
  void move_to(int64_t position);

 private:
  // Puts the chunk that holds that row in `window_`.
  void load_window(int64_t row);

  uint64_t number_;
  bool is_held_;
  std::string text_;
  int64_t created_ = micros_now();
  std::shared_ptr<Cancellation> cancellation_;
  std::unique_ptr<Result> rows_;
  std::optional<Log> concealing_log_;
  std::shared_ptr<const connectors::MemoryTable> kept_;
  Batch window_;
  int64_t before_window_ = 0;  // how many rows
  int64_t position_ = 0;
  bool is_past_end_ = false;
};

void declare_cursor(NameLookup& names, sql::DeclareCursor& declare);
// Throws 34000 where there is none.
[[nodiscard]] const std::shared_ptr<Cursor>& cursor_named(const SessionState& session, const std::string& name);
[[nodiscard]] std::unique_ptr<Result> fetch_rows(const SessionState& session, const sql::Fetch& fetch);

}  // namespace tenon::engine
