// What a stored or temporary table does to each row: its defaults, its generated columns, its checks and its keys.
#pragma once

#include "sql/bind/binder.h"

namespace tenon::sql {

// What a unique index holds of a row.
struct IndexKey {
  Exprs parts;
  ExprPtr predicate;  // null where it has every row

  // The parts, but NULL for a row that it does not have.
  [[nodiscard]] Exprs values() const;
};

[[nodiscard]] IndexKey bind_index_key(Binder& binder, const catalog::Table& table, const catalog::Index& index,
                                      const Exprs& row);
// NULL where it has none, or is generated.
[[nodiscard]] ExprPtr bind_default(Binder& binder, const catalog::Table& table, size_t column);
// Computes `row` and its generated columns on `node`, and checks them. `row` then reads the result. `is_written` may be
// null; where it is false, the row's values mean nothing.
[[nodiscard]] NodePtr completed_row(Binder& binder, const WriteTarget& target, NodePtr node, Exprs& row,
                                    const ExprPtr& is_written);

}  // namespace tenon::sql
