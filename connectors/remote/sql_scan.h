#pragma once

#include "connectors/remote/server.h"

namespace tenon::connectors::remote {

struct ScanJob {
  std::shared_ptr<const Server> server;
  std::shared_ptr<const Cancellation> cancellation;
  std::vector<SqlColumn> columns;
  size_t max_readers = 1;
  size_t most_connections = 1;
  // The parts for so many connections, which share a snapshot of `split_table`.
  std::function<std::vector<std::string>(size_t count)> statements;
  Place split_table;
  bool exports_snapshots = false;
  ServerUse use = ServerUse::kRead;
};

// Each connection has a thread that reads ahead into a short queue, so no worker ever waits for the server.
[[nodiscard]] std::unique_ptr<Scan> make_scan(ScanJob job, MemoryAccount& memory);
// The first batch of a short result, on the calling thread.
[[nodiscard]] Batch fetch_first_rows(const ScanJob& job, const std::string& sql);

}  // namespace tenon::connectors::remote
