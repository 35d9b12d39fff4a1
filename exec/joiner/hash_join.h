// One hash join with a settled master, as its stages share it.
#pragma once

#include "cache/row_cache.h"
#include "exec/joiner/joiners.h"

namespace tenon::exec {

class HashJoin {
 public:
  [[nodiscard]] static std::shared_ptr<HashJoin> make(JoinerOptions options);

  virtual ~HashJoin() = default;
  [[nodiscard]] virtual std::unique_ptr<Stage> make_master_stage() = 0;
  // It is blocked until the master stages have finished.
  [[nodiscard]] virtual std::unique_ptr<Stage> make_detail_stage() = 0;

  // Call before any master stage finishes. Each then finishes at once, and no hash table is built.
  virtual void give_up() = 0;
  // After that, once they all have: the rows that they took, but for those which can have no part in the result.
  [[nodiscard]] virtual std::vector<cache::Partition> take_master_rows() = 0;
};

}  // namespace tenon::exec
