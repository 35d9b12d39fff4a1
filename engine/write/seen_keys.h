// Tells which new rows of an ON CONFLICT DO NOTHING repeat a key of an earlier one, where a table has several keys.
#pragma once

#include <unordered_set>

#include "vector/vector.h"

namespace tenon::engine {

class SeenKeys {
 public:
  // `keys` has the parts of each key for the same rows. A row that one key turns away does not take its other keys.
  [[nodiscard]] Selection rows_with_new_keys(const std::vector<Batch>& keys);

 private:
  std::vector<std::unordered_set<std::string>> seen_;
};

}  // namespace tenon::engine
