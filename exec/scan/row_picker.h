// Picks the rows of a scan that pass its tests. A column is converted when a test or the output first needs it, and
// only for the rows that are left by then.
#pragma once

#include "exec/scan/key_sieve.h"
#include "exec/scan/top_values.h"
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
    std::vector<size_t> columns;
  };

  struct Top {
    std::shared_ptr<const TopValues> values;
    Condition key;
  };

  void add_conditions(const expression::Exprs& all);
  void add_top(std::shared_ptr<const TopValues> values, const expression::ExprPtr& key);

  std::vector<Condition> conditions;  // that cannot fail, so their order is free
  std::vector<Condition> guarded;  // tried after all of those, and in their order: one may guard the next from an error
  std::vector<Sieve> sieves;
  std::vector<Top> tops;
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
  // A sieve, or else some conditions.
  struct Step {
    const ScanTests::Sieve* sieve = nullptr;
    std::span<const ScanTests::Condition> conditions;
    KeySieve::Memo memo;
    double tried = 0;
    double passed = 0;

    // One that has not been tried goes first once.
    [[nodiscard]] double pass_rate() const { return passed / (tried + 1); }
  };

  void take(Step& step);
  void test(const ScanTests::Condition& condition);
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
