#include "planner/federation/databases.h"

#include "connectors/trino/wrapper.h"
#include "planner/ordering.h"
#include "planner/passes.h"
#include "planner/source_filters.h"

namespace tenon::planner::federation {
namespace {

using connectors::remote::Select;
using connectors::remote::SqlTable;

bool has_one_row_at_most(const Node& node) {
  if (node.as<Compute>() != nullptr) return has_one_row_at_most(*node.children[0]);
  return is_total(node) ||
         (node.as<Limit>() != nullptr && node.as<Limit>()->count == 1U && node.as<Limit>()->ties.empty());
}

// Whether the database will find each row's matches without trying every pair.
bool joins_quickly(const Node& node, const Block& left, const Block& right) {
  constexpr double kCheapPairs = 1e6;
  const Join& join = *node.as<Join>();
  const std::array sides{to_set(node.children[0]->output), to_set(node.children[1]->output)};
  const bool is_small = node.children[0]->estimated_rows * node.children[1]->estimated_rows <= kCheapPairs;
  const auto has_index = [](const Block& side, const ExprPtr& key) {
    const ExprPtr own = without_widening(key);
    return own->is_column() && side.terms.contains(own->column) && side.terms.at(own->column).has_index();
  };
  const auto is_quick = [&](const ExprPtr& condition) {
    const std::optional<JoinKey> key = condition ? as_key(condition, sides[0], sides[1]) : std::nullopt;
    // PostgreSQL refuses a full join that it cannot hash.
    if (!key || (key->null_safe && join.type == JoinType::kFull)) return false;
    // A database may run the subquery of a mark for each row.
    if (is_small || join.type == JoinType::kMark) return is_small;
    if (left.dialect().hashes_joins) return true;
    const bool searches_left = join.type == JoinType::kInner || join.type == JoinType::kRight;
    return !key->null_safe && ((searches_left && has_index(left, key->left)) ||
                               (join.type != JoinType::kRight && has_index(right, key->right)));
  };
  if (join.type != JoinType::kFull && join.type != JoinType::kMark &&
      std::ranges::any_of(node.children, [](const NodePtr& side) { return has_one_row_at_most(*side); }))
    return true;
  return is_quick(join.mark_condition) || std::ranges::any_of(join.conditions, is_quick);
}

bool has_order_of_index(const Block& block) {
  return block.order.size() == 1 && !block.inputs.has_join && block.terms.at(block.order[0].expr->column).has_index();
}

}  // namespace

const SqlTable* database_table(const Scan& scan) {
  const SqlTable* table = scan.table->sendable();
  const bool is_known = table != nullptr && dialect_of(table->dialect()) != nullptr;
  return is_known && !connectors::trino::is_cluster(table->server()) ? table : nullptr;
}

Site site_of(const SqlTable& table) {
  return {*dialect_of(table.dialect()), table.shared_dialect(), table.shared_server(),
          [version = table.dialect().traits.version] { return version; }};
}

std::optional<std::string> indexed_condition(const ExprPtr& condition, const Scan& scan, const Select& select) {
  const std::optional<connectors::Filter> filter = as_source_filter(condition, scan);
  if (!filter) return std::nullopt;
  auto [sql, support] = condition_for(scan.table->sendable()->dialect(), select.columns[filter->column], *filter);
  return support == connectors::Support::kExact ? std::optional(std::move(sql)) : std::nullopt;
}

std::optional<Block> Databases::start(const Node& leaf, Exprs& conditions, LocalReasons& /*reasons*/) {
  const auto* scan = leaf.as<Scan>();
  const SqlTable* table = scan != nullptr ? database_table(*scan) : nullptr;
  if (table == nullptr) return std::nullopt;
  Site& site = sites_.try_emplace(table->server().name(), site_of(*table)).first->second;
  const Select select = table->under_alias(site.new_alias());
  Block block = block_of(site, select, scan->ids);
  block.inputs = {table->shared_server(), {scan->table}};
  std::erase_if(conditions, [&](const ExprPtr& condition) {
    const std::optional<std::string> sql = indexed_condition(condition, *scan, select);
    if (sql) block.where.push_back(*sql);
    return sql.has_value();
  });
  return block;
}

bool Databases::can_combine(const Node& node, std::span<const Block> parts, LocalReasons& reasons) {
  const auto fits = [&](const Block& part) { return part.site == parts[0].site && !part.has_deferred_filter(); };
  if (!std::ranges::all_of(parts, fits)) return false;
  if (node.as<Join>() == nullptr) return true;
  const std::string_view name = parts[0].dialect().name;
  if (!joins_quickly(node, parts[0], parts[1])) {
    reasons.add(fmt::format("{} has no quick way to join on this condition", name));
    return false;
  }
  const double inputs = node.children[0]->estimated_rows + node.children[1]->estimated_rows;
  if (node.estimated_rows <= 2 * inputs) return true;
  reasons.add(fmt::format("a join would make about {:.0f} rows of {:.0f} in {}", node.estimated_rows, inputs, name));
  return false;
}

// Columns are computed, and rows sorted or ranked, at the server only on the way to a step that leaves fewer rows.
std::optional<double> Databases::weigh(Node& node, Block& block, const ChildrenCost& below, LocalReasons& reasons) {
  if (node.children.size() == 1) statistics_.estimate(node);
  const auto* aggregate = node.as<Aggregate>();
  if (aggregate != nullptr)
    node.estimated_rows = statistics_.likely_groups(aggregate->keys, node.children[0]->estimated_rows);
  const bool has_better_scan = block.inputs.tables[0]->remote() == nullptr;
  if (has_better_scan && !below.has_queries && aggregate == nullptr && node.as<Join>() == nullptr) return std::nullopt;
  double rows = node.estimated_rows;
  for (const Operator& op : block.deferred) {
    if (const auto* filter = std::get_if<Filter>(&op))
      rows /= statistics_.selectivity(expression::make_and(filter->conditions));
  }
  if (const auto* scan = node.as<Scan>())
    return block.where.empty() ? scan->table->estimated_rows() : std::min(rows, scan->table->estimated_rows());
  const bool halves = 2 * rows <= below.rows;
  bool pays = false;
  if (node.as<Filter>() != nullptr || node.as<Limit>() != nullptr) pays = below.is_sent || halves;
  if (node.as<Sort>() != nullptr) pays = below.is_sent && has_order_of_index(block);
  if (node.as<Join>() != nullptr) pays = rows <= 2 * below.rows;
  if (aggregate != nullptr) pays = aggregate->keys.empty() || halves;
  if (aggregate != nullptr && !pays)
    reasons.add(fmt::format("a grouping would leave about {:.0f} of {:.0f} rows", rows, below.rows));
  if (takes_all_) return rows;
  if (!pays) return std::nullopt;
  block.inputs.placement.reason = fmt::format("about {:.0f} rows travel, in place of {:.0f}", rows, below.rows);
  return rows;
}

}  // namespace tenon::planner::federation
