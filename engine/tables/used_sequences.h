// What one session has taken from sequences.
#pragma once

#include <map>
#include <mutex>

#include "catalog/table.h"

namespace tenon::engine {

// Thread-safe.
class UsedSequences {
 public:
  void note_change(const std::shared_ptr<storage::Counter>& counter, std::optional<int64_t> value, bool is_next);
  // For currval and lastval.
  [[nodiscard]] std::optional<int64_t> current_value(int64_t counter) const;
  [[nodiscard]] std::optional<int64_t> last_value() const;
  void forget_values();

  // Those that the next commit must store.
  [[nodiscard]] std::vector<std::shared_ptr<const storage::Counter>> unsaved_counters();
  void note_saved();

 private:
  mutable std::mutex mutex_;
  std::map<int64_t, int64_t> values_;
  std::optional<int64_t> last_counter_;
  std::map<int64_t, std::shared_ptr<const storage::Counter>> unsaved_;
  bool has_changed_since_listed_ = false;
};

}  // namespace tenon::engine
