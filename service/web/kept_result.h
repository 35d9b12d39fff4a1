#pragma once

#include "cache/shelf.h"
#include "service/web/script.h"

namespace tenon::service::web {

// The outcome of a script, with all the rows of its last statement, which can be read while they are still coming.
// A few megabytes of them stay in memory, and the rest go to cache files. Thread-safe.
class KeptResult {
 public:
  enum class State : uint8_t { kRunning, kWhole, kCut, kFailed };

  KeptResult(uint64_t id, engine::Session& session);

  // Runs the script, on the session's thread. Throws its error, and keeps the rows that came before that.
  void fill(const QueryRequest& query, engine::Session& session, Peer& peer, const std::function<void()>& before_each);

  [[nodiscard]] uint64_t id() const { return id_; }
  [[nodiscard]] std::string json() const;

  struct Shape {
    State state = State::kRunning;
    std::optional<std::vector<Column>> columns;
    uint64_t row_count = 0;
    Settings settings;  // as they were for the last statement
  };
  [[nodiscard]] Shape shape() const;
  // Some rows, from the one at `offset`. Nothing past those that have come.
  [[nodiscard]] std::optional<Batch> rows_from(uint64_t offset) const;
  // For work on the rows, whose memory counts for the session's user.
  [[nodiscard]] std::shared_ptr<StatementContext> make_context() const;

 private:
  struct Chunk {
    uint64_t first_row;
    cache::StoredBatch rows;
  };

  // False if rows were left out.
  bool keep_rows(engine::Result& result, engine::Session& session, std::optional<uint64_t> limit);
  void publish(std::vector<cache::StoredBatch> chunks);

  const uint64_t id_;
  const std::shared_ptr<MemoryPool> user_memory_;
  mutable std::mutex mutex_;
  Shape shape_;
  std::vector<Chunk> chunks_;
  std::optional<Place> place_;
  uint64_t ended_statements_ = 0;
  std::string command_;  // the tag of the last of those
  std::vector<std::string> notices_;
};

}  // namespace tenon::service::web
