#pragma once

#include <condition_variable>

#include "core/deep_thread.h"
#include "engine/database.h"

namespace tenon::service {

// Refreshes each materialized view that has refresh_every when it is due, one at a time, for as long as it lives.
class RefreshSchedule {
 public:
  explicit RefreshSchedule(std::shared_ptr<engine::Database> database);
  // Cancels the refresh that is running.
  ~RefreshSchedule();
  RefreshSchedule(const RefreshSchedule&) = delete;
  RefreshSchedule& operator=(const RefreshSchedule&) = delete;

 private:
  void run();
  // The one that has been due longest.
  [[nodiscard]] std::optional<catalog::RelationName> take_due_view();
  void refresh(const catalog::RelationName& view);

  std::shared_ptr<engine::Database> database_;
  std::map<storage::TableId, int64_t> last_tries_;  // which the catalog lacks if it could not be written
  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
  std::shared_ptr<Cancellation> cancellation_;
  DeepThread thread_;
};

}  // namespace tenon::service
