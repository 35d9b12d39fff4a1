#include "service/web/kept_result.h"

#include "engine/session_state.h"
#include "service/web/json_text.h"

namespace tenon::service::web {
namespace {

constexpr size_t kMostResidentBytes = 16 * kMegabyte;
// One careless query must not take the whole disk from the others.
constexpr uint64_t kMostKeptBytes = uint64_t{4096} * kMegabyte;
constexpr size_t kMostKeptNotices = 100;
constexpr std::chrono::milliseconds kPublishInterval{100};

}  // namespace

KeptResult::KeptResult(uint64_t id, engine::Session& session)
    : id_(id), user_memory_(session.state().memory), shape_{.settings = session.settings()} {}

void KeptResult::fill(const QueryRequest& query, engine::Session& session, Peer& peer,
                      const std::function<void()>& before_each) {
  const auto end = [&](State state) {
    const std::scoped_lock lock(mutex_);
    shape_.state = state;
    notices_ = session.take_notices();
    notices_.resize(std::min(notices_.size(), kMostKeptNotices));
  };
  const auto count_statement = [&](const std::string& tag) {
    const std::scoped_lock lock(mutex_);
    ++ended_statements_;
    command_ = tag;
  };
  bool is_whole = false;
  const auto take_last = [&](engine::Result& result, const Place& place) {
    {
      const std::scoped_lock lock(mutex_);
      shape_.columns = result.columns();
      shape_.settings = session.settings();
      place_ = place;
    }
    is_whole = keep_rows(result, session, query.limit);
    if (is_whole) count_statement(result.tag());
  };
  try {
    run_script(query, session, peer, {before_each, count_statement, take_last});
  } catch (...) {
    end(State::kFailed);
    throw;
  }
  end(is_whole ? State::kWhole : State::kCut);
}

bool KeptResult::keep_rows(engine::Result& result, engine::Session& session, std::optional<uint64_t> limit) {
  using Clock = std::chrono::steady_clock;
  const std::shared_ptr<StatementContext> context = make_context();
  const StatementScope scope(*context);
  Settings settings = session.settings();
  settings.data_cache_size = std::min(settings.data_cache_size.value_or(kMostResidentBytes), kMostResidentBytes);
  const auto shelf = std::make_shared<cache::Shelf>("Result", "the result");
  shelf->use_settings(settings, session.state().working_directory);
  cache::ChunkMaker chunks(shelf);
  const auto next = [&] {
    try {
      return result.next();
    } catch (const Error&) {
      publish(chunks.finish());
      throw;
    }
  };
  uint64_t room = limit.value_or(UINT64_MAX);
  uint64_t bytes = 0;
  Clock::time_point next_publication;
  std::optional<Batch> batch;
  while ((batch = next()) && bytes < kMostKeptBytes) {
    const bool fits = batch->size <= room;
    const Batch rows = fits ? *batch : batch->slice(0, room);
    chunks.add(rows);
    if (!fits) break;
    room -= rows.size;
    bytes += rows.byte_size();
    if (Clock::now() < next_publication) continue;
    publish(chunks.finish());
    next_publication = Clock::now() + kPublishInterval;
  }
  publish(chunks.finish());
  return !batch;
}

void KeptResult::publish(std::vector<cache::StoredBatch> chunks) {
  const std::scoped_lock lock(mutex_);
  for (cache::StoredBatch& rows : chunks) {
    chunks_.push_back({shape_.row_count, std::move(rows)});
    shape_.row_count += chunks_.back().rows.size();
  }
}

std::string KeptResult::json() const {
  constexpr std::array<std::string_view, 4> kStates{"running", "whole", "cut", "failed"};
  const std::scoped_lock lock(mutex_);
  return fmt::format(
      R"({{"id":{},"state":"{}","columns":{},"row_count":{},"ended_statements":{},"command":{},"statement":{},"notices":{}}})",
      id_, kStates[static_cast<size_t>(shape_.state)], shape_.columns ? columns_json(*shape_.columns) : "null",
      shape_.row_count, ended_statements_, json_string(command_), place_ ? place_->json() : "null",
      json_strings(notices_));
}

KeptResult::Shape KeptResult::shape() const {
  const std::scoped_lock lock(mutex_);
  return shape_;
}

std::optional<Batch> KeptResult::rows_from(uint64_t offset) const {
  std::unique_lock lock(mutex_);
  if (offset >= shape_.row_count) return std::nullopt;
  const Chunk chunk = *std::prev(std::ranges::upper_bound(chunks_, offset, {}, &Chunk::first_row));
  lock.unlock();
  const size_t skipped = offset - chunk.first_row;
  return chunk.rows.load().slice(skipped, chunk.rows.size() - skipped);
}

std::shared_ptr<StatementContext> KeptResult::make_context() const {
  return std::make_shared<StatementContext>(
      MemoryPool::make(MemoryPool::Level::kStatement, user_memory_, MemoryPool::kNoLimit),
      std::make_shared<Cancellation>(), shape().settings, user_memory_.get());
}

}  // namespace tenon::service::web
