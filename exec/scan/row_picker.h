// Picks the rows of a scan that pass its tests. A column is converted when a test or the output first needs it, and
// only for the rows that are left by then.
#pragma once

#include "exec/scan/key_sieve.h"
#include "expression/evaluate.h"
#include "source/table.h"

namespace tenon::exec {

// Columns are known by their positions in the scan's request.
struct ScanTests {
  struct Condition {
    expression::ExprPtr test;
    std::vector<size_t> columns;
  };
  struct Sieve {
    std::shared_ptr<const KeySieve> keys;
    size_t column;
  };

  std::vector<Condition> conditions;  // in the order they are tried: one may guard the next from an error
  std::vector<Sieve> sieves;
  size_t column_count = 0;
  std::vector<size_t> output;
};

// One worker's.
class RowPicker {
 public:
  RowPicker(const ScanTests& tests, connectors::Reader& reader);

  // With the reader's current rows.
  void start(size_t size);
  [[nodiscard]] const Vector& column(size_t position);
  [[nodiscard]] Batch finish();

 private:
  // A sieve, or else all the conditions.
  struct Step {
    const ScanTests::Sieve* sieve = nullptr;
    double tried = 1;
    double passed = 0;

    [[nodiscard]] double pass_rate() const { return passed / tried; }
  };

  void take(Step& step);
  void keep(Selection passed);
  void reorder_steps();

  const ScanTests& tests_;
  connectors::Reader& reader_;
  std::vector<Step> steps_;
  size_t batch_count_ = 0;
  expression::Memos memos_;

  Batch batch_;  // a column is empty until it is converted
  // A converted column holds the rows that were left after that many tests.
  std::vector<size_t> tests_before_;
  std::vector<Selection> passed_;  // by each test that dropped rows, among those it was given
  Selection rows_;                 // among the reader's, once some were dropped
};

}  // namespace tenon::exec
