#include "planner/trino/block.h"

#include <fmt/format.h>

#include "connectors/trino/wrapper.h"

namespace tenon::planner::trino {
namespace {

template <typename T>
void add_new(std::vector<T>& to, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::ranges::find(to, item) == to.end()) to.push_back(item);
  }
}

}  // namespace

void Reach::add(const Reach& other) {
  if (cluster && other.cluster) {
    const bool is_one_place =
        placement.needs_own_server && other.placement.needs_own_server
            ? cluster->pool_key() == other.cluster->pool_key()
            : connectors::trino::is_same_cluster(cluster->login().options, other.cluster->login().options);
    if (!is_one_place) throw NoForm("a query on two clusters, or under two logins");
  }
  if (!cluster || other.placement.needs_own_server) cluster = other.cluster;
  placement.needs_own_server |= other.placement.needs_own_server;
  add_new(tables, other.tables);
  add_new(placement.own, other.placement.own);
  add_new(placement.offloaded, other.placement.offloaded);
  add_new(placement.carried, other.placement.carried);
  stages += other.stages;
  has_join |= other.has_join;
  is_repeatable = is_repeatable && other.is_repeatable;
}

// It stands beside the columns of the cluster's tables, and those are often named like c1.
std::string column_name(plan::ColumnId id) { return fmt::format("tn_{}", id); }

Block block_of(const connectors::remote::Select& select, const plan::ColumnIds& ids) {
  Block block{.from = select.from};
  for (size_t i = 0; i < ids.size(); ++i) {
    const connectors::remote::SqlColumn& column = select.columns[i];
    block.terms[ids[i]] = {.sql = column.sql, .is_opaque = column.key.empty(), .fetched = column.fetched};
  }
  return block;
}

bool Block::has_deferred_filter() const {
  return std::ranges::any_of(deferred,
                             [](const plan::Operator& op) { return std::holds_alternative<plan::Filter>(op); });
}

std::string Block::order_by() const {
  std::vector<std::string> items;
  items.reserve(order.size());
  for (const plan::SortKey& key : order)
    items.push_back(order_items(terms.at(key.expr->column).sql, key.expr->type, key.direction));
  return items.empty() ? "" : fmt::format(" ORDER BY {}", fmt::join(items, ", "));
}

std::string Block::select(const std::vector<std::string>& items) const {
  return fmt::format("SELECT {}{} FROM {}{}{}{}", fmt::join(items, ", "), items.empty() ? "1 AS one" : "", from,
                     where.empty() ? "" : " WHERE ", fmt::join(where, " AND "), tail);
}

void Block::nest() {
  std::vector<std::string> items;
  for (auto& [id, term] : terms) {
    const std::string name = column_name(id);
    items.push_back(term.sql == name ? name : fmt::format("{} AS {}", term.sql, name));
    term.sql = name;
  }
  from = fmt::format("({})", select(items));
  where.clear();
  tail.clear();
  stage = Stage::kRows;
  is_join = false;
}

void Block::make_room(Stage most) {
  constexpr size_t kLongestRepeated = 200;
  if (stage > most ||
      std::ranges::any_of(terms, [](const auto& each) { return each.second.sql.size() > kLongestRepeated; }))
    nest();
}

void Block::keep_terms(const plan::ColumnIds& wanted) {
  plan::ColumnSet kept = plan::to_set(wanted);
  for (const plan::SortKey& key : order) kept.insert(key.expr->column);
  for (const plan::Operator& op : deferred) kept.merge(plan::free_columns({op}));
  std::erase_if(terms, [&](const auto& each) { return !kept.contains(each.first); });
}

}  // namespace tenon::planner::trino
