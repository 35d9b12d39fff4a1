#include "engine/cursor.h"

#include "engine/concealment.h"
#include "engine/results.h"

namespace tenon::engine {
namespace {

constexpr size_t kMostCursors = 1000;

// statement_timeout is for each statement, and not for the time between them.
void stop_the_clock(Cancellation& cancellation) { cancellation.set_deadline(Cancellation::Clock::time_point::max()); }

class FetchedRows final : public Result {
 public:
  FetchedRows(std::shared_ptr<Cursor> cursor, uint64_t count) : cursor_(std::move(cursor)), count_(count) {}
  ~FetchedRows() override { stop_the_clock(*cursor_->cancellation()); }

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return cursor_->columns(); }
  [[nodiscard]] std::string tag() const override { return fmt::format("FETCH {}", fetched_); }
  [[nodiscard]] uint64_t fetched() const { return fetched_; }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = fetched_ < count_ ? cursor_->next(count_ - fetched_) : std::nullopt;
    fetched_ += batch ? batch->size : 0;
    return batch;
  }

 private:
  std::shared_ptr<Cursor> cursor_;
  uint64_t count_;
  uint64_t fetched_ = 0;
};

}  // namespace

Cursor::Cursor(NameLookup& names, sql::DeclareCursor& declare)
    : number_(names.session().transaction.new_cursor_number()),
      is_held_(declare.with_hold),
      cancellation_(StatementContext::current()->cancellation) {
  auto running = std::make_unique<RunningQuery>(std::move(declare.plan), names.session());
  running->settle_types();
  rows_ = std::move(running);
  if (names.reads_opaque_view()) concealing_log_ = {names.session().settings.tracing};
  stop_the_clock(*cancellation_);
}

std::optional<Batch> Cursor::next(uint64_t most_rows) {
  try {
    if (unread_.size == 0) unread_ = rows_->next().value_or(Batch());
  } catch (const Error& error) {
    throw concealing_log_ ? conceal_if_telling(Error(error).at(-1), *concealing_log_) : error;
  }
  if (unread_.size == 0) return std::nullopt;
  const size_t count = std::min<uint64_t>(most_rows, unread_.size);
  Batch taken = unread_.slice(0, count);
  unread_ = count < unread_.size ? unread_.slice(count, unread_.size - count) : Batch();
  return taken;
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
  auto rows = std::make_unique<FetchedRows>(cursor_named(session, fetch.cursor), fetch.count);
  if (!fetch.only_moves) return rows;
  while (rows->next()) {
  }
  return ended(fmt::format("MOVE {}", rows->fetched()));
}

}  // namespace tenon::engine
