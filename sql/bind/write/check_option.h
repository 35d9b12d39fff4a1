// WITH CHECK OPTION: a row that is written through a view must be one that the view would show.
#pragma once

#include "sql/bind/binder.h"

namespace tenon::sql {

// A condition that is true for every row, but throws `failure` where `condition` is not. Plans show it as `name`.
[[nodiscard]] ExprPtr asserted(const Binder& binder, const char* name, const ExprPtr& condition, const Error& failure);
// Whether each row that it gives is one of its first child's, once.
[[nodiscard]] bool keeps_rows_apart(const plan::Node& node);

// Takes the clause off the end of the view's text. Throws 0A000 unless the view can be written.
void add_check_option(const Binder& binder, const PgQuery__ViewStmt& create, catalog::View& view);

// The steps of a view's plan above its table, made to fail with 44000 where they would drop a row that is checked.
class ViewCheck {
 public:
  // `view` has `layers` on `table`, and each of its steps keeps rows apart.
  ViewCheck(const Binder& binder, NodePtr view, const plan::Node* table, std::vector<WrittenLayer> layers);

  [[nodiscard]] bool reads(ColumnId column) const { return read_.contains(column); }
  // A join may change the order of the rows.
  [[nodiscard]] bool has_joins() const;
  // `rows` must give the table's columns that it reads, under their ids.
  [[nodiscard]] NodePtr on(NodePtr rows) &&;

 private:
  void add(NodePtr step);
  void add_test(const Exprs& conditions, const std::string& view);
  // `checked_view` is null where the step's conditions are not checked.
  void take(NodePtr step, const std::string* checked_view);

  const Binder& binder_;
  std::vector<NodePtr> steps_;  // from the top down, without their first children
  plan::ColumnSet read_;
};

}  // namespace tenon::sql
