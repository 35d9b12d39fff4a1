#include "service/refresh_schedule.h"

#include "core/log.h"
#include "core/names.h"
#include "engine/session.h"

namespace tenon::service {

RefreshSchedule::RefreshSchedule(std::shared_ptr<engine::Database> database)
    : database_(std::move(database)), thread_([this] { run(); }) {}

RefreshSchedule::~RefreshSchedule() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  if (cancellation_) cancellation_->cancel();
  stopped_.notify_one();
}

void RefreshSchedule::run() {
  constexpr std::chrono::milliseconds kPause{500};
  const Log log{database_->initial_settings().tracing};
  std::unique_lock lock(mutex_);
  for (bool has_refreshed = false;
       !stopped_.wait_for(lock, has_refreshed ? kPause * 0 : kPause, [&] { return is_stopped_; });) {
    cancellation_ = std::make_shared<Cancellation>();
    lock.unlock();
    std::optional<catalog::RelationName> view;
    try {
      if ((view = take_due_view())) refresh(*view);
    } catch (const std::exception&) {
      if (view)
        log.write(Tracing::kNormal,
                  fmt::format("the refresh of \"{}\" has failed: {}", view->name, current_error().message()));
    }
    has_refreshed = view.has_value();
    lock.lock();
  }
}

std::optional<catalog::RelationName> RefreshSchedule::take_due_view() {
  const std::shared_ptr<const catalog::Snapshot> snapshot = database_->catalog().snapshot();
  const catalog::Contents& contents = snapshot->contents();
  if (contents.states.size() == 0) return std::nullopt;
  const int64_t now = engine::micros_now();
  const catalog::Relation* first = nullptr;
  int64_t earliest = now;
  for (const auto& [name, relation] : contents.relations) {
    const catalog::Table* table = relation->table();
    if (table == nullptr || !table->materialization || table->materialization->refresh_micros == 0) continue;
    const int64_t due = std::max(contents.state_of(*table).refresh.tried, last_tries_[table->id]) +
                        table->materialization->refresh_micros;
    if (due > earliest) continue;
    earliest = due;
    first = relation.get();
  }
  if (first == nullptr) return std::nullopt;
  last_tries_[first->table()->id] = now;
  return first->name;
}

void RefreshSchedule::refresh(const catalog::RelationName& view) {
  engine::Session session(database_, {.shares_process = true});
  session.set("application_name", "refresh_every");
  const std::string sql =
      fmt::format("REFRESH MATERIALIZED VIEW {}.{}", quote_name(view.schema), quote_name(view.name));
  static_cast<void>(session.execute(engine::parse(sql), {}, cancellation_));
}

}  // namespace tenon::service
