// Estimates of rows, distinct values and widths. What is known of each column starts at its table's sample and
// records, and is narrowed by the filters and joins that its rows pass. So plans are estimated from their leaves up.
#pragma once

#include <map>
#include <unordered_map>

#include "plan/plan.h"
#include "planner/statistics/column_values.h"

namespace tenon::planner {

class Statistics {
 public:
  static constexpr double kMostRows = 1e100;

  explicit Statistics(const plan::ColumnTable& columns) : columns_(columns) {}

  // Sets the node's `estimated_rows` from its children's, and learns of its columns.
  void estimate(plan::Node& node);
  void estimate_tree(plan::Node& node);
  // Only learns, from a join whose rows are known.
  void narrow_by_join(const plan::Node& node);

  // The share of pairs of rows that have all these keys equal.
  [[nodiscard]] double key_selectivity(const std::vector<plan::JoinKey>& keys, double left_rows, double right_rows);
  // The same for any other conditions.
  [[nodiscard]] double selectivity(const plan::ExprPtr& condition);
  // How many rows a join of that type gives for each of its left rows.
  [[nodiscard]] double rows_for_each(plan::JoinType type, const std::vector<plan::JoinKey>& keys,
                                     double other_selectivity, double left_rows, double right_rows);
  // The share of a table's rows whose `column` has one of the values of `key` in `key_rows` rows.
  [[nodiscard]] double share_among(const plan::ExprPtr& column, const plan::ExprPtr& key, double key_rows);
  // How many different values `exprs` take together in `rows` rows.
  [[nodiscard]] double distinct(const plan::Exprs& exprs, double rows);
  // The same in the rows of a part of the plan, whatever the joins above it leave of them.
  [[nodiscard]] double distinct_in(const plan::Node& tree, const plan::Exprs& exprs);
  // The same, on the guess that the keys go together, and that a computed one has few values. A server that groups in
  // vain costs far less than rows that travel in vain.
  [[nodiscard]] double likely_groups(const std::vector<plan::Definition>& keys, double rows);
  [[nodiscard]] double width(plan::ColumnId id);

 private:
  // The rows of one Scan that come this far.
  struct Lineage {
    double rows = 0;                   // each counted once
    std::optional<Selection> sampled;  // those of the sample that pass the Scan's conditions, if it has some
  };

  struct Origin {
    std::shared_ptr<const connectors::Table> table;  // null for one of some constants
    size_t column = 0;
    std::shared_ptr<Lineage> lineage;
    double most_distinct = kMostRows;
    double own_share = 1;     // that the conditions on this column alone let pass
    bool is_changed = false;  // by a function, so only the number of its values still holds
    std::optional<double> sampled_distinct;
  };

  // A figure that a join has lowered.
  struct Narrowing {
    const plan::Node* join;
    std::shared_ptr<Lineage> owner;  // if it is a lineage's
    double* figure;
    double before;
  };

  [[nodiscard]] Origin* origin_of(const plan::ExprPtr& expr);
  [[nodiscard]] ColumnValues& values_of(const std::shared_ptr<const connectors::Table>& table, size_t column);
  [[nodiscard]] ColumnValues& values_of(const Origin& origin) { return values_of(origin.table, origin.column); }
  // Null unless the expression has the values of a table's column, perhaps in a wider type.
  [[nodiscard]] Origin* unchanged_origin_of(const plan::ExprPtr& expr);
  // Of the rows that pass their Scan's conditions.
  [[nodiscard]] Vector sample_of(const Origin& origin);
  [[nodiscard]] double distinct_of(Origin& origin);
  [[nodiscard]] double distinct_of(const plan::ExprPtr& expr, double otherwise);
  void inherit(plan::ColumnId id, const plan::ExprPtr& expr);

  [[nodiscard]] double guessed_selectivity(const plan::ExprPtr& condition);
  [[nodiscard]] double range_selectivity(const plan::Exprs& conditions);
  [[nodiscard]] double column_selectivity(const plan::Exprs& conditions);
  [[nodiscard]] double sampled_selectivity(const plan::Scan& scan, const plan::Exprs& conditions, Lineage& lineage);
  void narrow_by_conditions(const plan::Exprs& conditions);

  [[nodiscard]] double pair_selectivity(const plan::JoinKey& key, double left_rows, double right_rows);
  [[nodiscard]] double selectivity_with_key(const Origin& left, const Origin& right);
  [[nodiscard]] double selectivity_with_skew(const Origin& left, const Origin& right, double even);

  [[nodiscard]] double scan_rows(const plan::Scan& scan);
  [[nodiscard]] double join_rows(const plan::Node& node);
  [[nodiscard]] double rows_of(const plan::Node& node);
  void inherit_shared(const plan::SharedRead& read);
  void inherit_united(const plan::Node& node);

  const plan::ColumnTable& columns_;
  std::unordered_map<plan::ColumnId, Origin> origins_;
  std::vector<Narrowing> narrowings_;  // in their order
  std::map<std::pair<const connectors::Table*, size_t>, ColumnValues> values_;
};

}  // namespace tenon::planner
