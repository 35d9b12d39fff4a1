// A table keeps its defaults and checks as texts.
#pragma once

#include <span>

#include "sql/text/column_mentions.h"
#include "sql/text/statement.h"

namespace tenon::sql {

// Finds the texts of the expressions that follow DEFAULT, CHECK, AS, USING or WHERE in one statement.
class ExpressionCutter {
 public:
  explicit ExpressionCutter(const Statement& statement) : statement_(statement) {}

  // It ends before any of `stops`, which are locations in the parse tree.
  [[nodiscard]] std::string cut(const PgQuery__Node& expression, std::span<const int> stops = {});

  // Of CREATE INDEX, where it is a call or stands in brackets.
  [[nodiscard]] std::string cut_index_part(size_t position, const PgQuery__Node& expression);

 private:
  using Tokens = std::vector<Token>;

  [[nodiscard]] std::string text_of(const PgQuery__Node& expression, Tokens::const_iterator first,
                                    Tokens::const_iterator end) const;

  const Statement& statement_;
  std::vector<Token> tokens_;  // without comments
};

// As the one result of a SELECT.
[[nodiscard]] std::shared_ptr<const Statement> parse_expression(const std::string& sql);
[[nodiscard]] const PgQuery__Node& expression_in(const Statement& statement);

}  // namespace tenon::sql
