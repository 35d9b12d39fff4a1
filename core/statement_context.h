// What everything that runs for a statement shares, from its binding to its last row.
//
// A thread that works for a statement holds a StatementScope. Whatever it then allocates, by any means of C++, counts
// in the statement's pool, and any loop can ask whether to stop, without the context being handed down to it.
#pragma once

#include <memory>

#include "core/cancellation.h"
#include "core/memory_pool.h"
#include "core/settings.h"

namespace tenon {

namespace connectors {
class ServerSessions;
}

struct StatementContext : std::enable_shared_from_this<StatementContext> {
  StatementContext(std::shared_ptr<MemoryPool> pool, std::shared_ptr<Cancellation> stop, Settings given,
                   const void* owner)
      : memory(std::move(pool)), cancellation(std::move(stop)), settings(std::move(given)), user(owner) {}

  std::shared_ptr<MemoryPool> memory;
  std::shared_ptr<Cancellation> cancellation;
  Settings settings;
  const void* user;  // the same for all statements of one user, who share their turns at workers and memory

  std::shared_ptr<connectors::ServerSessions> servers;  // may be null

  // The calling thread's, which must have one.
  [[nodiscard]] static std::shared_ptr<const StatementContext> current();
};

// Makes `pool` the one that the calling thread allocates from. The pool must outlive the scope.
class PoolScope {
 public:
  explicit PoolScope(MemoryPool& pool) noexcept;
  ~PoolScope();
  PoolScope(const PoolScope&) = delete;
  PoolScope& operator=(const PoolScope&) = delete;

  // The process's, outside any scope.
  [[nodiscard]] static MemoryPool& current();

 private:
  MemoryPool* outer_;
};

class StatementScope {
 public:
  explicit StatementScope(const StatementContext& context) noexcept;
  ~StatementScope();
  StatementScope(const StatementScope&) = delete;
  StatementScope& operator=(const StatementScope&) = delete;

 private:
  PoolScope memory_;
  const StatementContext* outer_;
};

}  // namespace tenon
