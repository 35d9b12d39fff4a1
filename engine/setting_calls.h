#pragma once

#include <mutex>

#include "core/settings.h"
#include "sql/command.h"

namespace tenon::engine {

// The calls of set_config in one statement. Workers make them, so the session takes them on when the query has ended.
class SettingCalls {
 public:
  explicit SettingCalls(Settings settings) : settings_(std::move(settings)) {}

  // Gives the new value.
  std::string add(const sql::Set& call) {
    const std::scoped_lock lock(mutex_);
    settings_.set(call.name, *call.value);
    std::erase_if(calls_, [&](const sql::Set& old) { return old.name == call.name && old.is_local >= call.is_local; });
    calls_.push_back(call);
    return settings_.get(call.name);
  }
  [[nodiscard]] Settings settings() const {
    const std::scoped_lock lock(mutex_);
    return settings_;
  }
  [[nodiscard]] std::vector<sql::Set> calls() const {
    const std::scoped_lock lock(mutex_);
    return calls_;
  }

 private:
  mutable std::mutex mutex_;
  Settings settings_;
  std::vector<sql::Set> calls_;
};

}  // namespace tenon::engine
