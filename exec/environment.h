#pragma once

#include <mutex>
#include <unordered_map>

#include "core/statement_context.h"
#include "exec/pipeline/pipeline.h"
#include "exec/progress.h"
#include "plan/plan.h"

namespace tenon::exec {

// What every part of one statement's execution shares.
class Environment {
 public:
  struct Options {
    std::filesystem::path working_directory;
    bool timed = false;
    const void* session = nullptr;
    connectors::Rejects* rejects = nullptr;
    std::shared_ptr<Progress> progress = std::make_shared<Progress>();
  };

  // `plan` has been through the planner, and outlives this. It runs for the calling thread's statement. Waits for the
  // query's share of memory.
  Environment(const plan::Plan& plan, Options options);
  ~Environment();
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  // Call once nothing runs any more. The meters stay.
  void give_back_share() { share_.reset(); }
  // Null for a small query, which needs none.
  [[nodiscard]] cache::QueryShare* share() { return share_ ? &*share_ : nullptr; }

  [[nodiscard]] const plan::Plan& plan() const { return plan_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const StatementContext& statement() const { return *statement_; }
  // The setting `threads`, or as many as the memory has room for.
  [[nodiscard]] size_t workers() const;
  [[nodiscard]] bool is_small() const { return is_small_; }

  [[nodiscard]] double estimated_cache_bytes(const plan::Node& node) const;
  [[nodiscard]] Meter& meter(const plan::Node& node);
  [[nodiscard]] std::shared_ptr<MemoryAccount> memory(const plan::Node& node, std::string_view owner);
  // The node's share of the memory for caches, within the caps of the settings and of its hints.
  [[nodiscard]] cache::CacheRoom room(const plan::Node& node, std::string_view kind);

 private:
  void survey(const plan::Node& root);

  [[nodiscard]] std::shared_ptr<cache::SpillArea> make_spill_area(const plan::Node& node, std::string_view kind,
                                                                  std::shared_ptr<MemoryAccount> memory);

  const plan::Plan& plan_;
  Options options_;
  std::shared_ptr<const StatementContext> statement_ = StatementContext::current();
  uint64_t query_number_;
  size_t cache_count_ = 0;
  bool is_small_ = true;
  std::vector<const plan::Node*> caching_nodes_;
  std::vector<double> cache_estimates_;  // for each of those
  std::optional<cache::QueryShare> share_;
  std::mutex mutex_;  // a recursive query builds its rounds on a worker
  std::unordered_map<const plan::Node*, Meter> meters_;
};

}  // namespace tenon::exec
