// What a stored or temporary table does to each row: its defaults, its generated columns and its checks.
#pragma once

#include "sql/bind/binder.h"

namespace tenon::sql {

// NULL where it has none, or is generated.
[[nodiscard]] ExprPtr bind_default(Binder& binder, const catalog::Table& table, size_t column);
// Computes `row` and its generated columns on `node`, and checks them. `row` then reads the result. `is_written` may be
// null; where it is false, the row's values mean nothing.
[[nodiscard]] NodePtr completed_row(Binder& binder, const WriteTarget& target, NodePtr node, Exprs& row,
                                    const ExprPtr& is_written);

}  // namespace tenon::sql
