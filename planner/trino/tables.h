// The Blocks that a query on a cluster starts from: Trino's own tables, those that it reaches, and those carried to it.
#pragma once

#include "planner/planner.h"
#include "planner/trino/block.h"

namespace tenon::planner::trino {

enum class Access : uint8_t { kOwn, kOffloaded, kCarried, kNone };

class TableBlocks {
 public:
  TableBlocks(const Clusters& clusters, bool offloads) : clusters_(clusters), offloads_(offloads) {}

  // kCarried goes by the table's size, so the rows that are read may still be too many.
  [[nodiscard]] Access access_to(const plan::Scan& scan) const;
  // Leaves in `conditions` those that are still to be applied. Nothing for a table that must be read locally.
  [[nodiscard]] std::optional<Block> start(const plan::Node& node, plan::Exprs& conditions);
  // Throws NoForm.
  [[nodiscard]] static Block start(const plan::Values& values, const plan::ColumnIds& wanted,
                                   const plan::ColumnTable& columns);

 private:
  [[nodiscard]] std::optional<Block> relay(const plan::Node& node, plan::Exprs& conditions);
  [[nodiscard]] std::optional<Block> carry(const plan::Node& node, plan::Exprs& conditions);
  [[nodiscard]] std::string new_alias() { return fmt::format("t{}", ++alias_count_); }

  const Clusters& clusters_;
  bool offloads_;
  size_t alias_count_ = 0;
};

}  // namespace tenon::planner::trino
