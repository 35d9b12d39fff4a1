// Finds the subtrees that a server answers as Tenon would, and makes a Scan of each that is worth sending.
#pragma once

#include "planner/federation/destination.h"

namespace tenon::planner::federation {

class Sender {
 public:
  // The plan is pruned. Until send(), its tree stays as it is.
  Sender(plan::Plan& plan, Destination& destination, bool sends_joins);

  // Whether one query does all of it.
  [[nodiscard]] bool is_whole() const;
  // Null unless the server could give the node's rows.
  [[nodiscard]] const Block* block_of(const plan::Node& node) const;
  void send();

 private:
  // The queries that give a node's rows with the least travel.
  struct Cut {
    std::vector<std::pair<plan::Node*, double>> queries;  // each with its rows
    double rows = 0;
  };

  [[nodiscard]] Cut climb(plan::Node& node);
  [[nodiscard]] std::optional<Block> try_build(const plan::Node& node);
  [[nodiscard]] std::optional<Block> build(const plan::Node& node, std::vector<Block> below);
  [[nodiscard]] std::optional<Block> start(const plan::Node& leaf);
  [[nodiscard]] std::optional<Block> read_shared(const plan::SharedRead& read);
  void replace(plan::Node& node, Block block, double rows);

  plan::Plan& plan_;
  Destination& destination_;
  bool sends_joins_;
  LocalReasons reasons_;
  BlockBuilder builder_;
  std::vector<std::shared_ptr<plan::SharedPlan>> shared_plans_;
  std::unordered_map<const plan::SharedPlan*, double> shared_rows_;
  std::unordered_map<const plan::Node*, Block> blocks_;
  std::vector<std::pair<plan::Node*, double>> queries_;
};

}  // namespace tenon::planner::federation
