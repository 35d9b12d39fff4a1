#pragma once

#include "sql/text/protobuf.h"
#include "sql/text/token_pass.h"

namespace tenon::sql {

// A parsed statement. It never changes, so sessions can share it.
class Statement {
 public:
  explicit Statement(std::string_view text);

  [[nodiscard]] const PgQuery__Node& tree() const { return *tree_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const GrammarText& grammar_text() const { return grammar_text_; }

 private:
  std::string text_;
  GrammarText grammar_text_;
  MessageArena arena_;
  const PgQuery__Node* tree_ = nullptr;
};

}  // namespace tenon::sql
