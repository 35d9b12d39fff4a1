#pragma once

#include "exec/joiner/joiners.h"
#include "plan/plan.h"

namespace tenon::exec {

// A plan's Join in the Joiner's terms: what each input's batches must hold, and what to do with them by position.
struct JoinLayout {
  JoinLayout(const plan::Node& node, const plan::ColumnTable& columns);

  std::array<plan::Exprs, 2> inputs;
  JoinSpec spec;
  RangeColumns range;
  std::optional<AlikeColumns> alike;
};

}  // namespace tenon::exec
