// Where a sequence has got to. No transaction undoes that.
//
// Processes share it through a small file, which is never synced. A commit that has used it stores it in the catalog,
// so after a loss of power it still lies past every value that is in a table.
#pragma once

#include <mutex>

#include "storage/folder.h"

namespace tenon::storage {

// Thread-safe.
class Counter {
 public:
  struct State {
    int64_t changes = 0;  // of two states, the one with more is the later
    int64_t last = 0;
    bool is_called = false;  // or else `last` is the next value
  };

  // Without a folder, it is this process's alone.
  Counter(int64_t id, State state, std::shared_ptr<const Folder> folder)
      : id_(id), folder_(std::move(folder)), state_(state) {}

  [[nodiscard]] int64_t id() const { return id_; }
  [[nodiscard]] bool is_shared() const { return folder_ != nullptr; }
  // As this process last left it.
  [[nodiscard]] State known_state() const;
  [[nodiscard]] State current_state();
  // Nothing changes if `edit` throws.
  void change(const std::function<void(State&)>& edit);

 private:
  void catch_up(const Descriptor& file);

  int64_t id_;
  std::shared_ptr<const Folder> folder_;
  mutable std::mutex mutex_;
  State state_;
  int64_t offset_ = 0;  // of its record, or of one before it
};

}  // namespace tenon::storage
