// What is known of the values in one column of a table. Each figure is worked out when it is first needed.
#pragma once

#include "source/table.h"

namespace tenon::planner {

// A stretch of numbers, dates or times.
struct Span {
  double least;
  double greatest;

  [[nodiscard]] bool holds(double value) const { return value >= least && value <= greatest; }
  // Both ends count, as they would among integers.
  [[nodiscard]] double share_within(const Span& other, double unit) const;
};

// Nothing for a value that does not lie on a line of numbers.
[[nodiscard]] std::optional<double> place_of(const Value& value);
// The hashes of the values that are not NULL, sorted. A file is sampled in pieces, where one key's rows often lie
// together, so a run of equal values counts once.
[[nodiscard]] std::vector<uint64_t> sorted_runs(const Vector& values);
// How many distinct values `rows` rows have, of which `sample` is a part.
[[nodiscard]] double distinct_from_sample(const Vector& sample, double rows);

class ColumnValues {
 public:
  ColumnValues(std::shared_ptr<const connectors::Table> table, size_t column)
      : table_(std::move(table)), column_(column) {}

  [[nodiscard]] const connectors::ColumnSummary& summary();
  [[nodiscard]] const Vector& sample();
  [[nodiscard]] bool is_sampled_whole() { return static_cast<double>(sample().size()) >= rows(); }
  [[nodiscard]] double rows() const { return std::max(table_->estimated_rows(), 1.0); }
  [[nodiscard]] double distinct();
  [[nodiscard]] bool is_key_like() { return 2 * distinct() >= rows(); }
  [[nodiscard]] double null_share();
  [[nodiscard]] std::optional<Span> span();
  // The step from one value to the next, or 0.
  [[nodiscard]] double unit() const;
  [[nodiscard]] std::optional<double> text_bytes();

 private:
  std::shared_ptr<const connectors::Table> table_;
  size_t column_;
  std::optional<connectors::ColumnSummary> summary_;
  std::optional<Vector> sample_;
  std::optional<double> distinct_;
  std::optional<std::optional<Span>> span_;
};

}  // namespace tenon::planner
