// A run is one or more whole partitions, with its rows numbered from 0. Small partitions share a run, so the cost of
// setting up a call is paid once a batch rather than once a partition.
#pragma once

#include "exec/window/boundaries.h"
#include "exec/window/paged_column.h"

namespace tenon::exec::window {

// The rows from `begin` up to, but not including, `end`.
struct RowRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  [[nodiscard]] uint32_t size() const { return end - begin; }
  bool operator==(const RowRange&) const = default;
};

// Cuts rows into numbered ranges: partitions, or groups of peers. Extend it, close it, and then read it.
class Division {
 public:
  explicit Division(const cache::CacheRoom& room) : starts_(TypeId::kInteger, room), numbers_(TypeId::kInteger, room) {}

  // Adds rows. A range begins at each boundary that is `least` or more.
  void extend(std::span<const Boundary> boundaries, Boundary least);
  void close();

  [[nodiscard]] uint32_t row_count() const { return row_count_; }
  [[nodiscard]] uint32_t count() const { return starts_.size() - 1; }
  [[nodiscard]] uint32_t number_of(size_t row) const {
    return row < first_size_ ? 0 : numbers_.at<uint32_t>(row - first_size_);
  }
  // Range count() starts after the last row.
  [[nodiscard]] uint32_t start(size_t number) const { return starts_.at<uint32_t>(number); }
  [[nodiscard]] RowRange around(size_t row) const {
    if (row < last_found_.begin || row >= last_found_.end) {
      const uint32_t number = number_of(row);
      last_found_ = {start(number), start(number + 1)};
    }
    return last_found_;
  }

 private:
  uint32_t row_count_ = 0;
  uint32_t first_size_ = 0;  // a long partition is its run's first, and its rows need no numbers
  PagedColumn starts_;
  PagedColumn numbers_;
  mutable RowRange last_found_;
};

struct Run {
  Division partitions;
  Division peers;

  [[nodiscard]] uint32_t size() const { return partitions.row_count(); }
};

// What a call reads, for every row of a run.
struct CallInputs {
  std::vector<const PagedColumn*> args;
  const PagedColumn* filter = nullptr;
  const PagedColumn* range_key = nullptr;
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
