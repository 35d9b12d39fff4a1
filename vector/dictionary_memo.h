#pragma once

#include <functional>
#include <optional>

#include "vector/vector.h"

namespace tenon {

// Remembers the results of one computation for the entries of dictionaries, from batch to batch. An entry is computed
// when a row first has it, so one that no row has cannot fail. For one thread.
class DictionaryMemo {
 public:
  // Gives the results for some of the rows, which ascend.
  using Compute = std::function<Vector(const Selection& rows)>;

  // The result for each row of `inputs`, on which alone it depends. Nothing where they are not all dictionaries, where
  // their entries seldom repeat, or where the results would take more than `most_bytes`.
  [[nodiscard]] std::optional<Vector> results_for(std::span<const Vector> inputs, const Type& type, size_t most_bytes,
                                                  const Compute& compute);

 private:
  // False if these are other entries than the last time.
  bool follow(std::span<const Vector> inputs);
  void add_missing(Rows codes, const Compute& compute);

  std::vector<std::weak_ptr<const std::vector<Vector>>> entries_;
  // By a code, which tells the entry of each input, or that it is NULL.
  Vector results_;
  std::vector<uint8_t> is_known_;
  size_t bytes_ = 0;
  size_t rows_given_ = 0;
  size_t rows_computed_ = 0;
};

}  // namespace tenon
