#include "engine/tables/used_sequences.h"

namespace tenon::engine {

void UsedSequences::note_change(const std::shared_ptr<storage::Counter>& counter, std::optional<int64_t> value,
                                bool is_next) {
  const std::scoped_lock lock(mutex_);
  if (counter->is_shared()) unsaved_[counter->id()] = counter;
  has_changed_since_listed_ = true;
  if (value) values_[counter->id()] = *value;
  if (is_next) last_counter_ = counter->id();
}

std::optional<int64_t> UsedSequences::current_value(int64_t counter) const {
  const std::scoped_lock lock(mutex_);
  const auto found = values_.find(counter);
  return found != values_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<int64_t> UsedSequences::last_value() const {
  const std::scoped_lock lock(mutex_);
  return last_counter_ ? std::optional(values_.at(*last_counter_)) : std::nullopt;
}

void UsedSequences::forget_values() {
  const std::scoped_lock lock(mutex_);
  values_.clear();
  last_counter_.reset();
}

std::vector<std::shared_ptr<const storage::Counter>> UsedSequences::unsaved_counters() {
  const std::scoped_lock lock(mutex_);
  has_changed_since_listed_ = false;
  std::vector<std::shared_ptr<const storage::Counter>> counters;
  for (const auto& [id, counter] : unsaved_) counters.push_back(counter);
  return counters;
}

// A cursor's query may have gone on meanwhile.
void UsedSequences::note_saved() {
  const std::scoped_lock lock(mutex_);
  if (!has_changed_since_listed_) unsaved_.clear();
}

}  // namespace tenon::engine
