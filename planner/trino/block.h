// A SELECT in Trino's SQL, as far as a subtree has been climbed.
#pragma once

#include "connectors/remote/sql_table.h"
#include "plan/tree.h"
#include "planner/trino/speller.h"

namespace tenon::planner::trino {

// What a query reads, and so where it can run.
struct Reach {
  std::shared_ptr<const connectors::remote::Server> cluster;  // null while all its rows are carried

  std::vector<std::shared_ptr<const connectors::Table>> tables;
  plan::Scan::Placement placement;
  size_t stages = 0;  // at most, in Trino's plan
  bool has_join = false;
  bool is_repeatable = true;  // a second run gives the same rows

  // Throws NoForm if no cluster has both.
  void add(const Reach& other);
};

struct Block {
  // What can still be added: anything; all but a join; only columns, ORDER BY and LIMIT; nothing.
  enum class Stage : uint8_t { kRows, kComputed, kGrouped, kClosed };

  std::string from;
  std::vector<std::string> where;
  std::string tail;
  Terms terms;
  Stage stage = Stage::kRows;
  bool is_join = false;
  // The order that its rows must leave in, by columns among `terms`. It is in `tail` only once that is closed.
  std::vector<plan::SortKey> order;
  // Filters and Computes that Trino cannot do. They run here, in this order, on the rows that come back.
  std::vector<plan::Operator> deferred;
  Reach reach;

  [[nodiscard]] bool has_deferred_filter() const;
  [[nodiscard]] std::string order_by() const;
  [[nodiscard]] std::string select(const std::vector<std::string>& items) const;

  // Becomes a subquery of a new SELECT, whose columns are named by their ids.
  void nest();
  // Nests unless it is at most at that stage, and its terms are short enough to repeat.
  void make_room(Stage most);
  // Keeps these, and those that `order` and `deferred` read.
  void keep_terms(const plan::ColumnIds& wanted);
};

[[nodiscard]] std::string column_name(plan::ColumnId id);
// Of a table whose columns are in the order of `ids`.
[[nodiscard]] Block block_of(const connectors::remote::Select& select, const plan::ColumnIds& ids);

}  // namespace tenon::planner::trino
