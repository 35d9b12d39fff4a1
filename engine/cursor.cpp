#include "engine/cursor.h"

#include "engine/concealment.h"
#include "engine/kept_rows.h"
#include "engine/results.h"

namespace tenon::engine {
namespace {

constexpr size_t kMostCursors = 1000;

// statement_timeout is for each statement, and not for the time between them.
void stop_the_clock(Cancellation& cancellation) { cancellation.set_deadline(Cancellation::Clock::time_point::max()); }

// A negative count goes backward.
class FetchedRows final : public Result {
 public:
  FetchedRows(std::shared_ptr<Cursor> cursor, int64_t count)
      : cursor_(std::move(cursor)), is_backward_(count < 0), count_(std::abs(count)) {}
  ~FetchedRows() override { stop_the_clock(*cursor_->cancellation()); }

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return cursor_->columns(); }
  [[nodiscard]] std::string tag() const override { return fmt::format("FETCH {}", fetched_); }
  [[nodiscard]] uint64_t fetched() const { return fetched_; }

  std::optional<Batch> next() override {
    if (fetched_ == count_) return std::nullopt;
    std::optional<Batch> batch = is_backward_ ? cursor_->previous(count_ - fetched_) : cursor_->next(count_ - fetched_);
    fetched_ += batch ? batch->size : 0;
    return batch;
  }

 private:
  std::shared_ptr<Cursor> cursor_;
  bool is_backward_;
  uint64_t count_;
  uint64_t fetched_ = 0;
};

// Moves the cursor to where the rows begin, and says how many are wanted from there.
int64_t approach(Cursor& cursor, const sql::Fetch& fetch) {
  using enum sql::Fetch::Direction;
  if ((fetch.direction == kForward || fetch.direction == kBackward) && fetch.count != 0)
    return fetch.direction == kForward ? fetch.count : -fetch.count;
  if (fetch.direction != kAbsolute && fetch.count == 0 && !cursor.is_on_row()) return 0;
  const int64_t from =
      fetch.direction != kAbsolute ? cursor.position() : (fetch.count < 0 ? cursor.row_count() + 1 : 0);
  const int64_t row = from + fetch.count;
  cursor.move_to(std::max<int64_t>(row - 1, 0));
  return row > 0 ? 1 : 0;
}

}  // namespace

Cursor::Cursor(NameLookup& names, sql::DeclareCursor& declare)
    : number_(names.session().transaction.new_cursor_number()),
      is_held_(declare.with_hold),
      text_(std::move(declare.text)),
      cancellation_(StatementContext::current()->cancellation) {
  auto running = std::make_unique<RunningQuery>(std::move(declare.plan), names.session());
  running->settle_types();
  rows_ = std::move(running);
  if (declare.scrolls) {
    KeptRows kept(names.session(), *rows_->columns());
    kept.add_all([&] { return rows_->next(); });
    kept_ = kept.finish();
  }
  if (names.reads_opaque_view()) concealing_log_ = {names.session().settings.tracing};
  stop_the_clock(*cancellation_);
}

int64_t Cursor::row_count() const {
  if (kept_) return static_cast<int64_t>(kept_->describe().estimated_rows);
  throw Error(SqlState::kObjectNotInPrerequisiteState, "cursor can only scan forward")
      .hint("Declare it with SCROLL to move it backward.");
}

void Cursor::load_window(int64_t row) {
  if (row > before_window_ && row <= before_window_ + static_cast<int64_t>(window_.size)) return;
  if (kept_) {
    if (row > row_count()) return;
    const size_t chunk = kept_->chunk_of(row - 1);
    window_ = kept_->chunks()[chunk].load();
    before_window_ = static_cast<int64_t>(kept_->first_row_of(chunk));
    return;
  }
  try {
    before_window_ += static_cast<int64_t>(std::exchange(window_, {}).size);
    window_ = rows_->next().value_or(Batch());
  } catch (const Error& error) {
    throw concealing_log_ ? conceal_if_telling(Error(error).at(-1), *concealing_log_) : error;
  }
}

std::optional<Batch> Cursor::next(uint64_t most_rows) {
  if (is_past_end_) return std::nullopt;
  load_window(position_ + 1);
  const auto offset = static_cast<size_t>(position_ - before_window_);
  is_past_end_ = offset >= window_.size;
  const size_t count = is_past_end_ ? 1 : std::min<uint64_t>(most_rows, window_.size - offset);
  position_ += static_cast<int64_t>(count);
  return is_past_end_ ? std::nullopt : std::optional(window_.slice(offset, count));
}

std::optional<Batch> Cursor::previous(uint64_t most_rows) {
  move_to(std::max<int64_t>(position_ - 1, 0));
  if (position_ == 0) return std::nullopt;
  load_window(position_);
  Selection rows;
  for (int64_t row = position_ - before_window_; row > 0 && rows.size() < most_rows; --row) rows.push_back(row - 1);
  position_ -= std::ssize(rows) - 1;
  return window_.take(rows);
}

void Cursor::move_to(int64_t position) {
  if (position < position_ || kept_) {
    is_past_end_ = position > row_count();
    position_ = std::min(position, row_count() + 1);
    return;
  }
  while (position_ < position && next(position - position_)) {
  }
}

void declare_cursor(NameLookup& names, sql::DeclareCursor& declare) {
  SessionState& session = names.session();
  if (!declare.with_hold && !session.in_transaction()) {
    throw Error(SqlState::kNoActiveTransaction, "DECLARE CURSOR can only be used in transaction blocks");
  }
  if (session.cursors.contains(declare.name))
    throw Error(SqlState::kDuplicateCursor, "cursor \"{}\" already exists", declare.name);
  if (session.cursors.size() >= kMostCursors) {
    throw Error(SqlState::kProgramLimitExceeded, "a session can have at most {} cursors", kMostCursors);
  }
  session.cursors.emplace(declare.name, std::make_shared<Cursor>(names, declare));
}

const std::shared_ptr<Cursor>& cursor_named(const SessionState& session, const std::string& name) {
  const auto found = session.cursors.find(name);
  if (found == session.cursors.end()) throw Error(SqlState::kInvalidCursorName, "cursor \"{}\" does not exist", name);
  return found->second;
}

std::unique_ptr<Result> fetch_rows(const SessionState& session, const sql::Fetch& fetch) {
  const std::shared_ptr<Cursor>& cursor = cursor_named(session, fetch.cursor);
  const bool only_asks = fetch.only_moves && fetch.count == 0 && fetch.direction != sql::Fetch::Direction::kAbsolute;
  if (only_asks) return ended(cursor->is_on_row() ? "MOVE 1" : "MOVE 0");
  auto rows = std::make_unique<FetchedRows>(cursor, approach(*cursor, fetch));
  if (!fetch.only_moves) return rows;
  while (rows->next()) {
  }
  return ended(fmt::format("MOVE {}", rows->fetched()));
}

}  // namespace tenon::engine
