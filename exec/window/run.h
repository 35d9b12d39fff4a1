// A run is one or more whole partitions, with its rows numbered from 0. Small partitions share a run, so the cost of
// setting up a call is paid once a batch rather than once a partition.
#pragma once

#include "core/memory.h"
#include "exec/window/boundaries.h"

namespace tenon::exec::window {

// The rows from `begin` up to, but not including, `end`.
struct RowRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  [[nodiscard]] uint32_t size() const { return end - begin; }
  bool operator==(const RowRange&) const = default;
};

// Cuts rows into numbered ranges: partitions, or groups of peers.
class Division {
 public:
  // Adds rows. A range begins at each boundary that is `least` or more.
  void extend(std::span<const Boundary> boundaries, Boundary least);

  [[nodiscard]] uint32_t row_count() const { return starts_.back(); }
  [[nodiscard]] uint32_t count() const { return starts_.size() - 1; }
  [[nodiscard]] uint32_t number_of(size_t row) const { return numbers_[row]; }
  // Range count() starts after the last row.
  [[nodiscard]] uint32_t start(size_t number) const { return starts_[number]; }
  [[nodiscard]] RowRange around(size_t row) const { return {starts_[numbers_[row]], starts_[numbers_[row] + 1]}; }
  [[nodiscard]] size_t byte_size() const { return (starts_.capacity() + numbers_.capacity()) * sizeof(uint32_t); }

 private:
  std::vector<uint32_t> starts_{0};
  std::vector<uint32_t> numbers_;
};

struct Run {
  Division partitions;
  Division peers;

  [[nodiscard]] uint32_t size() const { return partitions.row_count(); }
};

// What a call reads, for every row of a run.
struct CallInputs {
  std::vector<Vector> args;
  Vector filter;     // of size 0 without FILTER
  Vector range_key;  // of size 0 without a RANGE offset
};

// One call on one run.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  // The results for `rows`, whose input columns are `batch`. Ranges come in order, with no gap.
  // Nothing means that some work was done and more is left: call again with the same rows.
  [[nodiscard]] virtual std::optional<Vector> compute(RowRange rows, const Batch& batch) = 0;
};

// Everything here outlives the Evaluator.
struct CallOnRun {
  const plan::Window& window;
  const plan::WindowCall& call;
  const Run& run;
  const CallInputs& inputs;
  MemoryAccount& memory;
};

}  // namespace tenon::exec::window
