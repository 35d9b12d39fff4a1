#include "core/statement_context.h"

#include <catch2/catch.hpp>
#include <map>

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
  CHECK(taken <= kLimit + MemoryPool::kAllowance + MemoryPool::kLargestOverdraft + 3 * kStep);
  release(*pool, taken);
}

TEST_CASE("of statements that fill the memory together, each that grows is stopped, and a small one is not") {
  constexpr size_t kStep = 32 * kKilobyte;
  const auto user = MemoryPool::make(MemoryPool::Level::kUser, nullptr, 4 * kMegabyte);
  const auto new_statement = [&] {
    return std::make_shared<StatementContext>(
        MemoryPool::make(MemoryPool::Level::kStatement, user, MemoryPool::kNoLimit), std::make_shared<Cancellation>(),
        Settings(), nullptr);
  };
  std::map<std::shared_ptr<StatementContext>, size_t> taken;
  const auto grows = [&](const std::shared_ptr<StatementContext>& statement) {
    size_t& bytes = taken[statement];
    try {
      const StatementScope task(*statement);
      check_interrupts();
      std::ignore = charge(kStep);
      bytes += kStep;
      return true;
    } catch (const Interruption&) {
      return false;
    }
  };
  std::vector<std::shared_ptr<StatementContext>> running(8);
  std::ranges::generate(running, new_statement);
  for (int turn = 0; turn < 1000; ++turn) std::erase_if(running, std::not_fn(grows));
  CHECK(running.empty());
  CHECK(user->used() <= user->limit() + MemoryPool::kAllowance + 8 * (MemoryPool::kLargestOverdraft + 3 * kStep));

  REQUIRE(user->overdrawn() != nullptr);
  const auto small = new_statement();
  for (int turn = 0; turn < 4; ++turn) CHECK(grows(small));
  {
    const StatementScope task(*small);
    CHECK_NOTHROW(Charge("a page", 64 * kKilobyte));
    CHECK_THROWS_AS(Charge("a hash table", kMegabyte), Interruption);
  }
  for (const auto& [statement, bytes] : taken) release(*statement->memory, bytes);
}

}  // namespace
}  // namespace tenon
