// Follows a value down a plan, to the Scans whose rows can be dropped for it.
#pragma once

#include "plan/node.h"

namespace tenon::planner {

struct ValueOrigin {
  const plan::Node* scan;
  plan::ExprPtr value;  // of one of its columns, and rising with that
  plan::ColumnId column;
  size_t position;         // of the column in its table
  bool is_cached = false;  // its rows wait somewhere on their way up
};

// Where `node` may lose its rows with some values of `value`, these Scans may lose theirs. They include those in the
// branches of a Union, and those of masters that are joined on the value.
[[nodiscard]] std::vector<ValueOrigin> find_origins(const plan::Node& node, const plan::ExprPtr& value);
// The one Scan that gives the value itself.
[[nodiscard]] std::optional<ValueOrigin> find_own_origin(const plan::Node& node, const plan::ExprPtr& value);
// Whether the value is a column that its Scan is told to give only where it is not NULL.
[[nodiscard]] bool is_scanned_without_nulls(const plan::Node& node, const plan::ExprPtr& value);

// Which child of a join gives the column.
[[nodiscard]] size_t side_giving(const plan::Node& join, plan::ColumnId id);
// Whether a row of that side which has no match has no part in the join's result.
[[nodiscard]] bool drops_unmatched(const plan::Join& join, size_t side);

}  // namespace tenon::planner
