#pragma once

#include "exec/pipeline/operator.h"

namespace tenon::exec {

// An operator that must see all its input first: it ends one pipeline and starts another, which depends on that one.
struct Breaker {
  std::unique_ptr<Operator> sink;
  std::unique_ptr<Source> source;
};

}  // namespace tenon::exec
