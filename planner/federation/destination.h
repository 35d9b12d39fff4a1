// Where queries may go, and which are worth sending there.
#pragma once

#include "planner/federation/operators.h"

namespace tenon::planner::federation {

// The best way so far to get the rows of a node's children.
struct ChildrenCost {
  double rows = 0;           // that travel
  bool is_sent = true;       // each child is one query
  bool has_queries = false;  // something is sent
};

class Destination {
 public:
  virtual ~Destination() = default;

  // Of a Scan or of Values. It leaves in `conditions` those that are still to be applied. Nothing for rows that must be
  // read here; it may also throw NoForm.
  [[nodiscard]] virtual std::optional<Block> start(const plan::Node& leaf, plan::Exprs& conditions,
                                                   LocalReasons& reasons) = 0;
  // Whether a join or a union may have all these parts. It may also throw NoForm.
  [[nodiscard]] virtual bool can_combine(const plan::Node& node, std::span<const Block> parts,
                                         LocalReasons& reasons) = 0;
  // Whether any part of a shared plan may be sent, and whether each reader may repeat its text.
  [[nodiscard]] virtual bool may_send(const plan::SharedPlan& /*shared*/) const { return true; }
  [[nodiscard]] virtual bool may_repeat(const Block& /*shared*/) const { return true; }
  // Says in the block's placement why the node is better sent than left to Tenon. Gives the rows that then travel, or
  // nothing if it is not. It may correct the node's estimate.
  [[nodiscard]] virtual std::optional<double> weigh(plan::Node& node, Block& block, const ChildrenCost& below,
                                                    LocalReasons& reasons) = 0;
};

}  // namespace tenon::planner::federation
