// Row-level policies, as conditions on a table's rows.
#pragma once

#include "sql/bind/binder.h"

namespace tenon::sql {

using PolicyCommand = catalog::Policy::Command;

// A policy's expression on `row`, which has the table's columns. Its names mean what they did when it was made, and it
// reads with the rights of `role`; without one, it is new and the session's own.
// Its subqueries are left among the level's prerequisites.
[[nodiscard]] ExprPtr bind_policy(Binder& binder, Level& level, const Statement& parsed,
                                  const catalog::PolicyExpression& expression, const catalog::RelationName& table,
                                  const std::vector<NamedExpr>& row, const std::optional<std::string>& role);

// The rows that each of the commands may use, behind a barrier.
[[nodiscard]] NodePtr with_visible_rows(Binder& binder, NodePtr node, const RowPolicies& policies,
                                        const std::vector<PolicyCommand>& commands, const std::vector<NamedExpr>& row);

// What a write demands of a row, where it cannot pass the row over.
struct PolicyTest {
  std::vector<PolicyCommand> commands;
  bool is_of_new_row = true;
  ExprPtr applies;                          // null for every row
  std::function<ExprPtr(size_t)> value_of;  // is asked only for the columns that the policies read
};
// `node`, failing with 42501 at a row that the policies refuse. The rows may come in another order if it has joins.
[[nodiscard]] NodePtr with_tested_rows(Binder& binder, NodePtr node, const RowPolicies& policies,
                                       std::span<const Column> columns, const PolicyTest& test);

}  // namespace tenon::sql
