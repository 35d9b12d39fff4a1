// Finds each largest subtree that a cluster answers as Tenon would, and makes a Scan of its one SELECT.
#pragma once

#include "planner/trino/operators.h"
#include "planner/trino/tables.h"

namespace tenon::planner::trino {

struct SendOptions {
  bool sends_joins = true;
  Engine engine = Engine::kLocal;  // kAuto only where it has chosen to offload
  std::string offload_reason;
};

class Sender {
 public:
  // The plan is pruned. Until send(), its tree stays as it is.
  Sender(plan::Plan& plan, const Clusters& clusters, SendOptions options);

  // Whether one query does all of it.
  [[nodiscard]] bool is_whole() const;
  void send();

 private:
  [[nodiscard]] std::optional<Block> climb(plan::Node& node);
  [[nodiscard]] std::optional<Block> build(const plan::Node& node, std::vector<Block> below);
  [[nodiscard]] std::optional<Block> start_scan(const plan::Node& node);
  [[nodiscard]] std::optional<Block> read_shared(const plan::SharedRead& read);
  void finish(plan::Node& node, Block block);
  void replace(plan::Node& node, Block block);

  plan::Plan& plan_;
  SendOptions options_;
  std::vector<std::string> local_reasons_;
  TableBlocks tables_;
  BlockBuilder builder_;
  std::vector<std::shared_ptr<plan::SharedPlan>> shared_plans_;
  std::map<const plan::SharedPlan*, Block> shared_blocks_;
  std::vector<std::pair<plan::Node*, Block>> finished_;
};

}  // namespace tenon::planner::trino
