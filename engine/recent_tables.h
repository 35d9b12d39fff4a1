// Tables of servers as they were lately described, for pg_catalog.
//
// A client sends a dozen queries to describe one table, and each may need every table's columns or keys. Asking the
// servers again each time would take minutes. No query reads its rows through these.
#pragma once

#include <map>
#include <mutex>

#include "connectors/registry.h"

namespace tenon::engine {

// Thread-safe.
class RecentTables {
 public:
  static constexpr std::chrono::seconds kLifetime{60};

  // A server that cannot be reached is remembered too, so that it is waited for once and not for each table.
  [[nodiscard]] std::shared_ptr<const connectors::Table> open(std::string_view wrapper,
                                                              const connectors::TableDefinition& definition,
                                                              const Caller& caller);
  void forget();

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    connectors::TableDefinition definition;
    std::shared_ptr<const connectors::Table> table;
    Clock::time_point expiry;
  };

  std::mutex mutex_;
  std::multimap<std::string, Entry> tables_;                                                             // by name
  std::map<std::pair<std::string, connectors::Options>, std::pair<Error, Clock::time_point>> failures_;  // by server
};

}  // namespace tenon::engine
