// Adds one operator of a plan to the Blocks of its children. Each throws NoForm, and may then leave its Block spoiled.
#pragma once

#include "planner/trino/block.h"

namespace tenon::planner::trino {

class BlockBuilder {
 public:
  BlockBuilder(plan::ColumnTable& columns, std::vector<std::string>& local_reasons)
      : columns_(columns), local_reasons_(local_reasons) {}

  void add(Block& block, const plan::Filter& filter);
  void add(Block& block, const plan::Compute& compute);
  void add(Block& block, const plan::Aggregate& aggregate);
  static void add(Block& block, const plan::Window& window);
  static void add(Block& block, const plan::Expand& expand);
  void add(Block& block, const plan::Series& series);
  void add(Block& block, const plan::Sort& sort);
  static void add(Block& block, const plan::Limit& limit);
  [[nodiscard]] static Block unite(const plan::Node& node, std::vector<Block> parts);
  [[nodiscard]] Block join(const plan::Node& node, Block left, Block right);

  // Tells the user, once, why something stays local.
  void note(const NoForm& refusal);
  // From now on, Trino's optimizer may see one range between two columns.
  void allow_range() { may_show_range_ = true; }

 private:
  struct JoinConditions;
  [[nodiscard]] JoinConditions spell_conditions(const plan::Join& join, const Block& left, const Block& right);
  void add_seed_rows(Block& block, const plan::Aggregate& aggregate, plan::ColumnId is_real);

  plan::ColumnTable& columns_;
  std::vector<std::string>& local_reasons_;
  bool may_show_range_ = false;
};

// For an operator that must see its input as it finally is.
void require_nothing_deferred(const Block& block);

}  // namespace tenon::planner::trino
