// Sends a Trino cluster the work on its own tables, on those that it reaches, and on rows that are carried to it.
#pragma once

#include "planner/federation/destination.h"
#include "planner/planner.h"

namespace tenon::planner::federation {

enum class Access : uint8_t { kOwn, kOffloaded, kCarried, kNone };

// kCarried goes by the table's size, so the rows that are read may still be too many.
[[nodiscard]] Access access_to(const plan::Scan& scan, Engine engine);

class Cluster final : public Destination {
 public:
  // `engine` is kAuto only where that has chosen to offload, for the reason given.
  Cluster(const plan::Plan& plan, const Clusters& clusters, Engine engine, std::string offload_reason);

  [[nodiscard]] std::optional<Block> start(const plan::Node& leaf, plan::Exprs& conditions,
                                           LocalReasons& reasons) override;
  [[nodiscard]] bool can_combine(const plan::Node& node, std::span<const Block> parts, LocalReasons& reasons) override;
  // A persistent Lookup is rebuilt from its own text.
  [[nodiscard]] bool may_send(const plan::SharedPlan& shared) const override { return !shared.source; }
  [[nodiscard]] std::optional<double> weigh(plan::Node& node, Block& block, const ChildrenCost& below,
                                            LocalReasons& reasons) override;

 private:
  [[nodiscard]] std::optional<Block> start_scan(const plan::Node& node, plan::Exprs& conditions);
  [[nodiscard]] Block start_values(const plan::Node& node);
  [[nodiscard]] Block relay(const plan::Node& node, plan::Exprs& conditions);
  [[nodiscard]] std::optional<Block> carry(const plan::Node& node, plan::Exprs& conditions);
  [[nodiscard]] std::optional<Block> carried_block(const Batch& rows, const plan::ColumnIds& ids);
  [[nodiscard]] int release();

  const plan::Plan& plan_;
  const Clusters& clusters_;
  Engine engine_;
  std::string offload_reason_;
  Site site_;
  std::optional<int> release_;
  std::unordered_map<const plan::Node*, std::optional<Block>> carried_;  // so that each table is read once
};

}  // namespace tenon::planner::federation
