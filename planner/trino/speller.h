// Expressions in Trino's SQL, in forms that give Tenon's values.
//
// What an expression has there is the type that it has here, with the same scale, if perhaps fewer digits.
#pragma once

#include <map>

#include "plan/node.h"

namespace tenon::planner::trino {

// Thrown for what Trino might answer otherwise. `what` completes "Trino has no exact form of".
struct NoForm : std::exception {
  explicit NoForm(std::string given) : subject(std::move(given)) {}
  std::string subject;
};

struct Term {
  std::string sql;
  // For some values that are in range, as a division does. Trino must not move it before what guards it.
  bool can_fail = false;
  bool is_opaque = false;       // it can only be passed on
  std::optional<Type> fetched;  // as in SqlColumn
};
using Terms = std::map<plan::ColumnId, Term>;

class Speller {
 public:
  explicit Speller(const Terms& columns) : columns_(columns) {}

  // For a select list, GROUP BY or ORDER BY.
  [[nodiscard]] Term term(const plan::ExprPtr& expr);
  [[nodiscard]] std::string value(const plan::ExprPtr& expr);
  // Unlike value(), it lets Trino see a range between two columns, if `may_show_range`, which it then clears.
  [[nodiscard]] std::string condition(const plan::ExprPtr& expr, bool& may_show_range);
  // IS NOT DISTINCT FROM as equalities, since Trino hashes only those.
  [[nodiscard]] std::string null_safe_key(const plan::ExprPtr& expr);

  // Of all that has been spelled.
  [[nodiscard]] bool can_fail() const { return can_fail_; }

 private:
  [[nodiscard]] const Term& column(const expression::Expr& expr);
  [[nodiscard]] std::string plain_value(const plan::ExprPtr& expr);

  const Terms& columns_;
  bool can_fail_ = false;
};

// These throw NoForm.
[[nodiscard]] std::string literal_of(const Value& value);
[[nodiscard]] std::string cast_to(const std::string& sql, Type type);
// One or two items of an ORDER BY.
[[nodiscard]] std::string order_items(const std::string& sql, Type type, Direction direction);
// A form of the value that is equal exactly where Tenon's values are.
[[nodiscard]] std::string equality_key(const std::string& sql, Type type);

}  // namespace tenon::planner::trino
