#include "connectors/remote/row_memory.h"

#include "core/statement_context.h"

namespace tenon::connectors::remote {

// The library's buffer, its copy of the row, Tenon's and the result's are there at once.
size_t longest_value() {
  return std::max(std::min(MemoryBudget::limit(), PoolScope::current().limit()), MemoryPool::kAllowance) / 4;
}

Error value_too_long() {
  return Error(SqlState::kOutOfMemory, "a row of over {} MB needs more memory than memory_limit allows",
               longest_value() / kMegabyte)
      .hint("Raise memory_limit to six times the largest row.");
}

}  // namespace tenon::connectors::remote
