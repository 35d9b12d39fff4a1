// A SELECT in a server's SQL, as far as a subtree has been climbed.
#pragma once

#include "connectors/remote/sql_table.h"
#include "plan/tree.h"
#include "planner/federation/expression_writer.h"

namespace tenon::planner::federation {

// What a query reads, and what it does with that.
struct Inputs {
  std::shared_ptr<const connectors::remote::Server> server;  // null while all its rows are carried in its text
  std::vector<std::shared_ptr<const connectors::Table>> tables;
  connectors::remote::Placement placement;
  size_t stages = 0;  // at most, in a cluster's plan
  bool has_join = false;
  bool summarises = false;    // it groups, ranks or limits rows
  bool is_repeatable = true;  // a second run gives the same rows

  void add(const Inputs& other);
};

// Of a subquery's columns. They stand beside those of the server's tables, which are often named like c1.
inline constexpr std::string_view kColumnPrefix = "tn_";

struct Block {
  // What can still be added: anything; all but a join; only columns, ORDER BY and LIMIT; nothing.
  enum class Stage : uint8_t { kRows, kComputed, kGrouped, kClosed };

  Site* site;
  std::string from;
  std::vector<std::string> where;
  std::string tail;
  Terms terms;
  Stage stage = Stage::kRows;
  bool is_join = false;
  bool is_total = false;  // it is one group without keys, which only its terms tell the server
  // The order that its rows must leave in, by columns among `terms`. It is in `tail` only once that is closed.
  std::vector<plan::SortKey> order;
  // Filters and Computes that the server cannot do. They run here, in this order, on the rows that come back.
  std::vector<plan::Operator> deferred;
  Inputs inputs;
  std::string alias;  // of its table, while `from` is just that

  [[nodiscard]] const Dialect& dialect() const { return site->dialect; }
  [[nodiscard]] ExpressionWriter writer() const { return {*site, terms}; }
  [[nodiscard]] bool has_deferred_filter() const;
  [[nodiscard]] std::string order_by() const;
  [[nodiscard]] std::string select(const std::vector<std::string>& items) const;
  // What it selects where no column is wanted.
  [[nodiscard]] std::string placeholder() const { return is_total ? "count(*)" : "1"; }

  // Becomes a subquery of a new SELECT, whose columns are named by their ids.
  void nest();
  // Nests unless it is at most at that stage, and its terms are short enough to repeat.
  void make_room(Stage most);
  // Keeps these, and those that `order` and `deferred` read.
  void keep_terms(const plan::ColumnIds& wanted);
};

[[nodiscard]] std::string column_name(plan::ColumnId id);
// Of a table whose columns are in the order of `ids`.
[[nodiscard]] Block block_of(Site& site, const connectors::remote::Select& select, const plan::ColumnIds& ids);

}  // namespace tenon::planner::federation
