#pragma once

#include <mutex>
#include <unordered_map>

#include "exec/pipeline/pipeline.h"
#include "plan/plan.h"

namespace tenon::exec {

// What every part of one statement's execution shares.
class Environment {
 public:
  struct Options {
    Settings settings;
    std::filesystem::path working_directory;
    std::shared_ptr<const Cancellation> cancellation;
    bool timed = false;
  };

  // `plan` has been through the planner, and outlives this.
  Environment(const plan::Plan& plan, Options options);

  [[nodiscard]] const plan::Plan& plan() const { return plan_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] bool is_small() const { return is_small_; }

  [[nodiscard]] Meter& meter(const plan::Node& node);
  [[nodiscard]] std::shared_ptr<MemoryAccount> memory(const plan::Node& node, std::string_view owner);
  // The node's share of the memory for caches, within the caps of the settings and of `overrides`.
  [[nodiscard]] cache::CacheRoom room(const plan::Node& node, std::string_view kind,
                                      const plan::JoinerProperties& overrides = {});

 private:
  void survey(const plan::Node& root);
  [[nodiscard]] double estimated_cache_bytes(const plan::Node& node) const;

  const plan::Plan& plan_;
  Options options_;
  uint64_t query_number_;
  size_t cache_count_ = 0;
  bool is_small_ = true;
  std::unordered_map<const plan::Node*, double> cache_estimates_;
  std::mutex mutex_;  // a recursive query builds its rounds on a worker
  std::unordered_map<const plan::Node*, Meter> meters_;
};

}  // namespace tenon::exec
