// Checks a declared order (`sorted_by`) as the rows stream by.
//
// A merge forgets each key it has passed, so one late key would lose its matches without a sign. Workers check their
// own morsels, and leave each one's first and last key here, since a fault can lie on a boundary.
// Rows with a NULL key match nothing, so they may lie anywhere.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "vector/vector.h"

namespace tenon::exec {

class OrderCheck {
 public:
  // The first and last key of some consecutive rows, each a batch of one row.
  struct Span {
    Batch first;
    Batch last;
  };

  OrderCheck(std::string table, std::string order_text, std::vector<bool> descending)
      : table_(std::move(table)), order_text_(std::move(order_text)), descending_(std::move(descending)) {}

  // Checks the rows that follow `span`, and adds them to it.
  void extend(std::optional<Span>& span, const Batch& keys) const;
  void end_morsel(uint64_t morsel, std::optional<Span> span);

 private:
  void verify(const Batch& earlier, size_t i, const Batch& later, size_t j) const;

  std::string table_;
  std::string order_text_;
  std::vector<bool> descending_;

  std::mutex mutex_;
  std::map<uint64_t, std::optional<Span>> waiting_;
  uint64_t next_morsel_ = 0;
  std::optional<Batch> last_key_;
};

}  // namespace tenon::exec
