#pragma once

#include "source/table.h"

namespace tenon::connectors {

// What is known of one column in a part of a table, such as a file or a row group.
struct ValueRange {
  std::optional<Value> least;  // nothing where there is no bound
  std::optional<Value> greatest;
  bool may_have_nulls = true;
  bool may_have_values = true;
  bool may_have_nan = false;  // which lies outside the bounds

  static ValueRange of(const Value& only);
  // False only if no row of the part passes.
  [[nodiscard]] bool may_pass(const Filter& filter) const;
  [[nodiscard]] bool may_pass(const Cutoff& cutoff) const;
};

// Of the rows of two parts of a table together.
[[nodiscard]] ColumnSummary combined(const ColumnSummary& first, const ColumnSummary& second);

// `bounds` come from counts of the values in each part of a table. The summary of the whole may tell more.
[[nodiscard]] DistinctBounds narrowed(DistinctBounds bounds, const ColumnSummary& summary, double rows);
// Whether so many rows will have every value of the range.
[[nodiscard]] bool fills_range(const ColumnSummary& summary, double rows);

// The least and the greatest. Nothing where all are NULL.
[[nodiscard]] std::optional<std::pair<Value, Value>> bounds_of(const Vector& values);
// Of two values of one storage and scale, neither NULL.
[[nodiscard]] bool comes_before(const Value& a, const Value& b);

}  // namespace tenon::connectors
