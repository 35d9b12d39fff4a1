#pragma once

#include <memory>
#include "sql/text/protobuf.h"
#include "sql/text/token_pass.h"

namespace tenon::sql {

// A parsed statement. It never changes, so sessions can share it.
class Statement {
 public:
  // For read_statement().
  explicit Statement(std::string text);

  [[nodiscard]] const PgQuery__Node& tree() const { return *tree_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const GrammarText& grammar_text() const { return grammar_text_; }
  [[nodiscard]] const std::string& shown_text() const { return masked_text_ ? *masked_text_ : text_; }

 private:
  std::string text_;
  GrammarText grammar_text_;
  MessageArena arena_;
  const PgQuery__Node* tree_ = nullptr;
  std::optional<std::string> masked_text_;
};

// As parse(), but an Interruption stays one, and an error may quote any of the text.
[[nodiscard]] std::shared_ptr<const Statement> read_statement(std::string_view text);

struct Token {
  PgQuery__Token kind;
  int start;
  int end;
};

// inspection.cpp
// Without comments.
[[nodiscard]] std::vector<Token> tokens_of(const std::string& text);
[[nodiscard]] bool takes_no_secret(const PgQuery__Node& tree);
// Each quoted text becomes '***', and comments go.
[[nodiscard]] std::string mask_quoted_texts(const std::string& text);

}  // namespace tenon::sql
