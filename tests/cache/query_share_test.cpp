#include "cache/query_share.h"

#include <catch2/catch.hpp>
#include <future>

#include "core/memory.h"

namespace tenon::cache {
namespace {

constexpr size_t kLimit = 64 * kMegabyte;
const int kOneSession = 0;
const int kOtherSession = 0;

TEST_CASE("queries get equal shares, and one that needs little leaves the rest") {
  MemoryBudget::set_limit(kLimit);
  const Cancellation never;
  const QueryShare first({&kOneSession, kMegabyte, 1e12}, never);
  CHECK(first.fraction() == 1);
  {
    const QueryShare second({&kOtherSession, kMegabyte, 1e12}, never);
    CHECK(first.fraction() == 0.5);
    CHECK(second.fraction() == 0.5);
  }
  const QueryShare small({&kOtherSession, kMegabyte, static_cast<double>(MemoryBudget::cache_limit()) / 8}, never);
  CHECK(first.fraction() == 0.875);
}

TEST_CASE("a query waits for its minimum, until it is free or the query is cancelled") {
  MemoryBudget::set_limit(kLimit);
  const Cancellation never;
  std::optional<QueryShare> first;
  first.emplace(QueryShare::Request{&kOneSession, kLimit, 1e12}, never);
  Cancellation cancellation;
  auto second = std::async(std::launch::async, [&] {
    return QueryShare({&kOtherSession, kMegabyte, 1e12}, cancellation).fraction();
  });
  CHECK(second.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
  SECTION("free") {
    first.reset();
    CHECK(second.get() == 1);
  }
  SECTION("cancelled") {
    cancellation.cancel();
    CHECK_THROWS_WITH(second.get(), Catch::Contains("user request"));
  }
}

TEST_CASE("users get equal shares, however many queries each has") {
  MemoryBudget::set_limit(kLimit);
  const Cancellation never;
  const QueryShare first({&kOneSession, kMegabyte, 1e12, &kOneSession}, never);
  const QueryShare second({&kOneSession, kMegabyte, 1e12, &kOneSession}, never);
  const QueryShare others({&kOtherSession, kMegabyte, 1e12, &kOtherSession}, never);
  CHECK(first.fraction() == 0.25);
  CHECK(second.fraction() == 0.25);
  CHECK(others.fraction() == 0.5);
}

TEST_CASE("a user's first query does not wait for all of another user's") {
  MemoryBudget::set_limit(kLimit);
  const Cancellation never;
  const QueryShare first({&kOneSession, kLimit / 2, 1e12, &kOneSession}, never);
  const QueryShare second({&kOneSession, kLimit / 2, 1e12, &kOneSession}, never);
  CHECK(QueryShare({&kOtherSession, kLimit / 2, 1e12, &kOtherSession}, never).fraction() == 0.5);
}

TEST_CASE("a query does not wait for another of its own session") {
  MemoryBudget::set_limit(kLimit);
  const Cancellation never;
  const QueryShare first({&kOneSession, kLimit, 1e12}, never);
  CHECK(QueryShare({&kOneSession, kLimit, 1e12}, never).fraction() == 0.5);
}

}  // namespace
}  // namespace tenon::cache
