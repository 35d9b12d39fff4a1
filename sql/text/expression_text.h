// A table keeps its defaults and checks as texts.
#pragma once

#include <functional>
#include <span>
#include "sql/text/statement.h"

namespace tenon::sql {

// Finds the texts of the expressions that follow DEFAULT, CHECK, AS or USING in one statement.
class ExpressionCutter {
 public:
  explicit ExpressionCutter(const Statement& statement) : statement_(statement) {}

  // It ends before any of `stops`, which are locations in the parse tree.
  [[nodiscard]] std::string cut(const PgQuery__Node& expression, std::span<const int> stops = {});

 private:
  const Statement& statement_;
  std::vector<Token> tokens_;  // without comments
};

// As the one result of a SELECT.
[[nodiscard]] std::shared_ptr<const Statement> parse_expression(const std::string& sql);
[[nodiscard]] const PgQuery__Node& expression_in(const Statement& statement);
// Each once.
[[nodiscard]] std::vector<std::string> columns_named_in(const std::string& sql);
// With `rename(column)` in place of each reference to a column, and no table's name before it.
[[nodiscard]] std::string with_columns_renamed(const std::string& sql,
                                               const std::function<std::string(const std::string&)>& rename);

}  // namespace tenon::sql
