#include "core/statement_context.h"

#include <catch2/catch.hpp>

#include "core/charge.h"

namespace tenon {
namespace {

TEST_CASE("a statement that grows a little in each of many tasks is stopped at its limit") {
  constexpr size_t kLimit = 4 * kMegabyte;
  constexpr size_t kStep = 32 * kKilobyte;
  const auto pool = MemoryPool::make(MemoryPool::Level::kStatement, nullptr, kLimit);
  const StatementContext statement(pool, std::make_shared<Cancellation>(), {}, nullptr);
  size_t taken = 0;
  const auto run_tasks = [&] {
    while (taken < 64 * kMegabyte) {
      const StatementScope task(statement);
      check_interrupts();
      std::ignore = charge(kStep);
      taken += kStep;
    }
  };
  CHECK_THROWS_AS(run_tasks(), Interruption);
  CHECK(taken > kLimit);
  CHECK(taken <= kLimit + MemoryPool::kAllowance + kStep);
  release(*pool, taken);
}

}  // namespace
}  // namespace tenon
