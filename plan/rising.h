// Turns a bound on a cast, truncated or shifted time into a bound on its column, which an index or a file's statistics
// can serve.
#pragma once

#include "plan/node.h"

namespace tenon::plan {

// `value comparison limit`, where the comparison is one of order.
struct Bound {
  connectors::Comparison comparison;
  Value limit;
  bool is_exact = true;  // or it lets some more values pass than the bound that it came from
};

// The column of dates or timestamps that `expr` is or rises with, or null.
[[nodiscard]] ExprPtr rises_with(const ExprPtr& expr);
// A bound on that column which every row passes that passes `bound` on `expr`. Nothing if none can be found.
[[nodiscard]] std::optional<Bound> bound_on_column(const ExprPtr& expr, Bound bound);

}  // namespace tenon::plan
