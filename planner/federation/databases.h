// Sends a database the work on its own tables, where that is estimated to spare rows the journey.
#pragma once

#include "planner/federation/destination.h"
#include "planner/statistics/statistics.h"

namespace tenon::planner::federation {

class Databases final : public Destination {
 public:
  // With `takes_all`, every step is sent that can be, since no row would travel.
  explicit Databases(Statistics& statistics, bool takes_all = false) : statistics_(statistics), takes_all_(takes_all) {}

  [[nodiscard]] std::optional<Block> start(const plan::Node& leaf, plan::Exprs& conditions,
                                           LocalReasons& reasons) override;
  [[nodiscard]] bool can_combine(const plan::Node& node, std::span<const Block> parts, LocalReasons& reasons) override;
  [[nodiscard]] bool may_repeat(const Block& shared) const override { return !shared.inputs.summarises; }
  [[nodiscard]] std::optional<double> weigh(plan::Node& node, Block& block, const ChildrenCost& below,
                                            LocalReasons& reasons) override;

 private:
  Statistics& statistics_;
  bool takes_all_;
  std::map<std::string, Site> sites_;  // by the servers' names
};

// The table, if its database can be sent more than filters.
[[nodiscard]] const connectors::remote::SqlTable* database_table(const plan::Scan& scan);
[[nodiscard]] Site site_of(const connectors::remote::SqlTable& table);
// A test of one of the table's columns against constants, in the form that an index serves.
[[nodiscard]] std::optional<std::string> indexed_condition(const plan::ExprPtr& condition, const plan::Scan& scan,
                                                           const connectors::remote::Select& select);

}  // namespace tenon::planner::federation
