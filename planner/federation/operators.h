// Adds one operator of a plan to the Blocks of its children. Each throws NoForm, and may then leave its Block spoiled.
#pragma once

#include "planner/federation/block.h"

namespace tenon::planner::federation {

// Why parts of a query stay in Tenon, each told once.
struct LocalReasons {
  std::vector<std::string> sentences;

  void add(std::string sentence);
  void add(const Dialect& dialect, const NoForm& refusal);
};

class BlockBuilder {
 public:
  BlockBuilder(plan::ColumnTable& columns, LocalReasons& reasons) : columns_(columns), reasons_(reasons) {}

  void add(Block& block, const plan::Filter& filter);
  void add(Block& block, const plan::Compute& compute);
  void add(Block& block, const plan::Aggregate& aggregate);
  static void add(Block& block, const plan::Window& window);
  static void add(Block& block, const plan::Expand& expand);
  void add(Block& block, const plan::Series& series);
  void add(Block& block, const plan::Sort& sort);
  static void add(Block& block, const plan::Limit& limit);
  [[nodiscard]] Block unite(const plan::Node& node, std::vector<Block> parts);
  [[nodiscard]] Block join(const plan::Node& node, Block left, Block right);

  // From now on, a server that hides ranges between two columns may see one.
  void allow_range() { may_show_range_ = true; }

 private:
  struct JoinConditions;
  [[nodiscard]] JoinConditions write_conditions(const plan::Join& join, const Block& left, const Block& right);
  [[nodiscard]] Block compare_with_scalars(const plan::Exprs& conditions, Block rows, Block total);
  void add_conditions(Block& block, const plan::Exprs& conditions);
  void add_seed_rows(Block& block, const plan::Aggregate& aggregate, plan::ColumnId is_real);

  plan::ColumnTable& columns_;
  LocalReasons& reasons_;
  bool may_show_range_ = false;
};

// For an operator that must see its input as it finally is.
void require_nothing_deferred(const Block& block);
// `risky`, tried only on the rows that meet all of `guards`.
[[nodiscard]] std::string guarded(const std::vector<std::string>& guards, const std::string& risky);
// Whether it is an aggregate without keys, or is computed from one.
[[nodiscard]] bool is_total(const plan::Node& node);

}  // namespace tenon::planner::federation
