// Expressions in a server's SQL, in forms that give Tenon's values.
#pragma once

#include "planner/federation/dialect.h"

namespace tenon::planner::federation {

// A column or an expression. One without a key can only be passed on.
struct Term : connectors::remote::SqlColumn {
  // The server must not try it on rows that Tenon would not.
  bool can_fail = false;
  // Of a SELECT that groups: a condition on it can still go into the WHERE.
  bool is_group_key = false;

  [[nodiscard]] bool has_index() const { return leads_index && key == sql && indexed.empty(); }
};
using Terms = std::map<plan::ColumnId, Term>;

// Of a value that `sql` gives as Tenon has it, under any collation.
[[nodiscard]] Term term_of(const Site& site, const std::string& sql, Type type);

// Each function throws NoForm.
class ExpressionWriter {
 public:
  // `is_stored`: the server stores the result, and so judges its range.
  ExpressionWriter(Site& site, const Terms& columns, bool is_stored = false)
      : site_(site), columns_(columns), is_stored_(is_stored) {}

  // For a select list.
  [[nodiscard]] Term term(const plan::ExprPtr& expr);
  // The same, with a key that groups and sorts as Tenon does.
  [[nodiscard]] Term sortable(const plan::ExprPtr& expr);
  // A form that compares as Tenon does.
  [[nodiscard]] std::string value(const plan::ExprPtr& expr);
  // The same, for the equality of a join or of a partition.
  [[nodiscard]] std::string equality_key(const std::string& key, Type type) const;
  // Unlike value(), it lets the server see a range between two columns, if `may_show_range`, which it then clears.
  [[nodiscard]] std::string condition(const plan::ExprPtr& expr, bool& may_show_range);
  // IS NOT DISTINCT FROM as equalities, since servers hash only those.
  [[nodiscard]] std::string null_safe_key(const plan::ExprPtr& expr);
  [[nodiscard]] std::string order_items(const plan::SortKey& key);

  [[nodiscard]] Site& site() const { return site_; }
  [[nodiscard]] bool is_stored() const { return is_stored_; }
  // Of all that has been written.
  [[nodiscard]] bool can_fail() const { return can_fail_; }
  void note_can_fail() { can_fail_ = true; }

 private:
  [[nodiscard]] const Term& column(const expression::Expr& expr);
  [[nodiscard]] std::string plain_value(const plan::ExprPtr& expr);
  [[nodiscard]] std::string compound(const expression::Expr& expr);
  [[nodiscard]] bool is_hidden_range(const plan::ExprPtr& expr) const;
  [[nodiscard]] bool sorts(const plan::ExprPtr& expr) const;

  Site& site_;
  const Terms& columns_;
  bool is_stored_;
  bool can_fail_ = false;
};

// What the form of a function is given.
struct Call {
  const expression::Expr& expr;
  ExpressionWriter& writer;

  [[nodiscard]] FunctionId id() const { return expr.function->id; }
  [[nodiscard]] size_t count() const { return expr.args.size(); }
  [[nodiscard]] Type type(size_t i) const { return expr.args[i]->type; }
  [[nodiscard]] const TimeZone& zone() const { return expr.function->context->zone; }
  [[nodiscard]] std::string arg(size_t i) const { return writer.value(expr.args[i]); }
  // For the functions of text, where a key is bytes.
  [[nodiscard]] std::string text(size_t i) const { return writer.site().syntax->text_of_key(arg(i)); }
  // Puts each argument in the place of its number, as in "strpos({0}, {1})".
  [[nodiscard]] std::string format(std::string_view pattern) const;
  // Throws unless the argument is a constant, and not NULL.
  [[nodiscard]] const Value& constant(size_t i) const;
  void require(bool condition) const;
};

}  // namespace tenon::planner::federation
