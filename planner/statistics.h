// Estimates of rows, distinct values and widths, from each table's sample.
#pragma once

#include <unordered_map>

#include "plan/plan.h"

namespace tenon::planner {

class Statistics {
 public:
  explicit Statistics(const plan::ColumnTable& columns) : columns_(columns) {}

  // Sets the node's `estimated_rows` from its children's, and learns where its columns come from.
  void estimate(plan::Node& node);

  // The share of pairs of rows that have all these keys equal.
  [[nodiscard]] double key_selectivity(const std::vector<plan::JoinKey>& keys, double left_rows, double right_rows);
  // The same for any other condition.
  [[nodiscard]] double selectivity(const plan::ExprPtr& condition);
  // How many different values `exprs` take together in `rows` rows.
  [[nodiscard]] double distinct(const plan::Exprs& exprs, double rows);
  // The same, on the guess that the keys go together, and that a computed one has few values. A server that groups in
  // vain costs far less than rows that travel in vain.
  [[nodiscard]] double likely_groups(const std::vector<plan::Definition>& keys, double rows);
  [[nodiscard]] double width(plan::ColumnId id);

 private:
  struct Origin {
    std::shared_ptr<const connectors::Table> table;
    size_t column = 0;
    double rows = 0;  // of the table, before any filter
    std::optional<double> distinct;
  };

  [[nodiscard]] Origin* origin_of(const plan::ExprPtr& expr);
  [[nodiscard]] double distinct_at_origin(const plan::ExprPtr& expr, double otherwise);
  void inherit(plan::ColumnId id, const plan::ExprPtr& expr);
  [[nodiscard]] double scan_rows(const plan::Scan& scan);
  [[nodiscard]] double join_rows(const plan::Node& node);
  [[nodiscard]] double rows_of(const plan::Node& node);

  const plan::ColumnTable& columns_;
  std::unordered_map<plan::ColumnId, Origin> origins_;
};

}  // namespace tenon::planner
