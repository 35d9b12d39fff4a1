#include "planner/federation/block.h"

#include <fmt/format.h>

namespace tenon::planner::federation {
namespace {

template <typename T>
void add_new(std::vector<T>& to, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::ranges::find(to, item) == to.end()) to.push_back(item);
  }
}

}  // namespace

void Inputs::add(const Inputs& other) {
  if (!server || other.placement.needs_own_server) server = other.server;
  placement.needs_own_server |= other.placement.needs_own_server;
  tables.insert(tables.end(), other.tables.begin(), other.tables.end());
  add_new(placement.own, other.placement.own);
  add_new(placement.offloaded, other.placement.offloaded);
  add_new(placement.carried, other.placement.carried);
  stages += other.stages;
  has_join |= other.has_join;
  summarises |= other.summarises;
  is_repeatable = is_repeatable && other.is_repeatable;
}

std::string column_name(plan::ColumnId id) { return fmt::format("{}{}", kColumnPrefix, id); }

Block block_of(Site& site, const connectors::remote::Select& select, const plan::ColumnIds& ids) {
  Block block{.site = &site, .from = select.from, .alias = select.alias};
  for (size_t i = 0; i < ids.size(); ++i) block.terms[ids[i]] = {select.columns[i]};
  return block;
}

bool Block::has_deferred_filter() const {
  return std::ranges::any_of(deferred,
                             [](const plan::Operator& op) { return std::holds_alternative<plan::Filter>(op); });
}

std::string Block::order_by() const {
  std::vector<std::string> items;
  items.reserve(order.size());
  for (const plan::SortKey& key : order) items.push_back(writer().order_items(key));
  return items.empty() ? "" : fmt::format(" ORDER BY {}", fmt::join(items, ", "));
}

std::string Block::select(const std::vector<std::string>& items) const {
  return fmt::format("SELECT {}{} FROM {}{}{}{}", fmt::join(items, ", "),
                     items.empty() ? placeholder() + " AS one" : "", from, where.empty() ? "" : " WHERE ",
                     fmt::join(where, " AND "), tail);
}

void Block::nest() {
  std::vector<std::string> items;
  for (auto& [id, term] : terms) {
    const std::string name = column_name(id);
    items.push_back(term.sql == name ? name : fmt::format("{} AS {}", term.sql, name));
    // A server merges a plain subquery into the query around it, so an index still serves.
    term.leads_index = term.has_index() && stage <= Stage::kComputed;
    if (!term.key.empty()) term.key = term.key == term.sql ? name : term_of(*site, name, term.column.type).key;
    term.sql = name;
    term.indexed.clear();
    term.indexed_has_order = term.is_group_key = false;
  }
  from = fmt::format("({}) {}", select(items), site->new_alias());
  where.clear();
  tail.clear();
  alias.clear();
  stage = Stage::kRows;
  is_join = is_total = false;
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

}  // namespace tenon::planner::federation
