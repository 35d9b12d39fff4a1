#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenon::sql {

class Statement;

// `text` holds exactly one statement. Call it from a DeepThread.
[[nodiscard]] std::shared_ptr<const Statement> parse(std::string_view text);

// For logs and views. Where the statement may hold a password, each quoted text is '***' and comments are gone.
[[nodiscard]] std::string text_without_secrets(const Statement& statement);
// Clients print the line of an error that has a position, so the errors of such a statement have none.
[[nodiscard]] bool may_hold_password(const Statement& statement);
struct CursorStep {
  std::string cursor;
  uint64_t forward_rows = 0;  // 0 for any other direction
  bool only_moves = false;
};
// Of a FETCH or MOVE.
[[nodiscard]] std::optional<CursorStep> cursor_step(const Statement& statement);

// COMMIT, ROLLBACK or ROLLBACK TO.
[[nodiscard]] bool may_end_failed_transaction(const Statement& statement);
// COPY FROM STDIN, or TO STDOUT.
[[nodiscard]] bool copies_with_client(const Statement& statement);

struct Keyword {
  std::string word;
  char category;  // as in pg_get_keywords: U, C, T or R
};
[[nodiscard]] std::vector<Keyword> keywords();

}  // namespace tenon::sql
