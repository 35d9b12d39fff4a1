// Tells each Sort which of its rows will be read: the first of all, or the first of each group.
#include "planner/origins.h"
#include "planner/passes.h"

namespace tenon::planner {
namespace {

// The largest value of `column`, a bigint, that the condition lets pass; at least 1.
std::optional<int64_t> upper_bound(const ExprPtr& condition, ColumnId column) {
  if (!condition->function || !expression::is_comparison(condition->function->name)) return std::nullopt;
  const size_t own = condition->args[0]->is_constant() ? 1 : 0;
  const ExprPtr& value = condition->args[own];
  const ExprPtr& bound = condition->args[1 - own];
  if (!value->is_column() || value->column != column || !bound->is_constant() || bound->value.is_null())
    return std::nullopt;
  const std::string_view op =
      own == 0 ? std::string_view(condition->function->name) : expression::mirrored(condition->function->name);
  if (op == "<") return std::max<int64_t>(bound->value.get<int64_t>(), 2) - 1;
  return op == "=" || op == "<=" ? std::optional(std::max<int64_t>(bound->value.get<int64_t>(), 1)) : std::nullopt;
}

// Numbers and ranks depend on no later row, so those rows can go before the Window sees them.
void limit_groups(const Filter& filter, Node& below) {
  const auto* window = below.as<Window>();
  Sort* sort = window != nullptr ? below.children[0]->as<Sort>() : nullptr;
  if (sort == nullptr || sort->keys.size() != window->partition.size() + window->order.size()) return;
  for (const WindowCall& call : window->calls) {
    if (call.kind > WindowFunction::kDenseRank) return;
  }
  for (const WindowCall& call : window->calls) {
    const auto kind = call.kind == WindowFunction::kRowNumber ? GroupLimit::Kind::kRows
                      : call.kind == WindowFunction::kRank    ? GroupLimit::Kind::kRank
                                                              : GroupLimit::Kind::kDenseRank;
    for (const ExprPtr& condition : filter.conditions) {
      const std::optional<uint64_t> count = upper_bound(condition, call.id);
      if (count && (!sort->rank || *count < sort->rank->count)) sort->rank = {window->partition.size(), kind, *count};
    }
  }
}

// A row group that has one wanted row costs all its pages, and many seem wanted until better rows have come.
ColumnIds keys_to_scout(const Sort& sort, const Node& input) {
  constexpr double kLeastRowsForEach = 20'000;
  constexpr size_t kLeastColumnsForEach = 4;
  const Node* rows = &input;
  while (rows->as<Compute>() != nullptr) rows = rows->children[0].get();
  const auto* scan = rows->as<Scan>();
  if (scan == nullptr || !scan->table->describe().has_exact_rows || !scan->ordering.empty() ||
      has_volatile_expr(*rows) ||
      scan->table->describe().estimated_rows < kLeastRowsForEach * static_cast<double>(*sort.limit))
    return {};
  ColumnIds keys;
  for (const SortKey& key : sort.keys) {
    const std::optional<ValueOrigin> origin = find_own_origin(input, key.expr);
    if (!origin || !origin->value->is_column()) break;
    keys.push_back(origin->column);
    if (scanned_columns(*rows).size() >= kLeastColumnsForEach * scanned_columns(*scan, keys).size()) continue;
    keys.pop_back();
    break;
  }
  return keys;
}

}  // namespace

void limit_sorts(Node& node) {
  const auto* limit = node.as<Limit>();
  Sort* sort = limit != nullptr && limit->count && limit->ties.empty() ? node.children[0]->as<Sort>() : nullptr;
  if (sort != nullptr) {
    sort->limit = *limit->count + limit->offset;
    const std::optional<ValueOrigin> origin =
        sort->keys.empty() ? std::nullopt : find_own_origin(*node.children[0]->children[0], sort->keys[0].expr);
    if (origin && origin->value->is_column() && !origin->is_cached) {
      sort->cut_column = origin->column;
      sort->scouted = keys_to_scout(*sort, *node.children[0]->children[0]);
    }
  }
  if (const auto* filter = node.as<Filter>()) limit_groups(*filter, *node.children[0]);
  for (const NodePtr& child : node.children) limit_sorts(*child);
}

}  // namespace tenon::planner
