#include "planner/conditions.h"

namespace tenon::planner {
namespace {

using expression::conjuncts;
using expression::Kind;
using ExprSet = std::unordered_set<ExprPtr, expression::ExprHash, expression::ExprEqual>;

// `column op constant`, or `column IN (constants)`.
const expression::Expr* restricted_column(const ExprPtr& condition) {
  if (!condition->function || !(condition->is_call("in") || expression::is_comparison(condition->function->name)))
    return nullptr;
  const Exprs& args = condition->args;
  const size_t column = args[0]->is_column() ? 0 : args.size() - 1;
  return args[column]->is_column() && (args.size() == 1 || args[1 - column]->is_constant()) ? args[column].get()
                                                                                            : nullptr;
}

}  // namespace

void add_conjuncts(const ExprPtr& condition, Exprs& result) {
  for (const ExprPtr& part : conjuncts(condition)) {
    if (part->kind != Kind::kOr || part->is_volatile) {
      result.push_back(part);
      continue;
    }
    Exprs common = conjuncts(part->args[0]);
    for (size_t i = 1; i < part->args.size() && !common.empty(); ++i) {
      const Exprs branch = conjuncts(part->args[i]);
      const ExprSet held(branch.begin(), branch.end());
      std::erase_if(common, [&](const ExprPtr& factor) { return !held.contains(factor); });
    }
    if (common.empty()) {
      result.push_back(part);
      continue;
    }
    const ExprSet pulled(common.begin(), common.end());
    Exprs branches;
    for (const ExprPtr& branch : part->args) {
      Exprs rest = conjuncts(branch);
      std::erase_if(rest, [&](const ExprPtr& factor) { return pulled.contains(factor); });
      branches.push_back(expression::make_and(rest));
    }
    common.push_back(expression::make_or(branches));
    for (const ExprPtr& factor : conjuncts(expression::make_and(common))) result.push_back(factor);
  }
}

void tidy(Exprs& conditions) {
  if (conditions.size() < 2) return;
  ExprSet seen;
  std::erase_if(conditions,
                [&](const ExprPtr& condition) { return !condition->is_volatile && !seen.insert(condition).second; });
  std::stable_partition(conditions.begin(), conditions.end(),
                        [](const ExprPtr& condition) { return !condition->can_fail; });
}

bool is_null_with(const ExprPtr& expr, const ColumnSet& columns) {
  const auto is_null = [&](const ExprPtr& arg) { return is_null_with(arg, columns); };
  if (expr->is_column()) return columns.contains(expr->column);
  if (expr->kind == Kind::kCall)
    return expr->function->traits.strict && std::any_of(expr->args.begin(), expr->args.end(), is_null);
  return expr->kind != Kind::kCase && !expr->args.empty() && std::all_of(expr->args.begin(), expr->args.end(), is_null);
}

bool rejects_nulls(const ExprPtr& condition, const ColumnSet& columns) {
  const auto rejects = [&](const ExprPtr& arg) { return rejects_nulls(arg, columns); };
  if (condition->kind == Kind::kAnd) return std::any_of(condition->args.begin(), condition->args.end(), rejects);
  if (condition->kind == Kind::kOr) return std::all_of(condition->args.begin(), condition->args.end(), rejects);
  return is_null_with(condition->is_call("IS NOT NULL") ? condition->args[0] : condition, columns);
}

ExprPtr implied_on(const ExprPtr& condition, const ColumnSet& columns) {
  if (condition->kind != Kind::kOr) return nullptr;
  Exprs branches;
  for (const ExprPtr& branch : condition->args) {
    Exprs own = conjuncts(branch);
    std::erase_if(
        own, [&](const ExprPtr& part) { return part->can_fail || part->is_volatile || !reads_only(part, columns); });
    if (own.empty()) return nullptr;
    branches.push_back(expression::make_and(own));
  }
  return expression::make_or(branches);
}

Exprs derive_across(const Exprs& equalities, const Exprs& known) {
  std::unordered_multimap<ColumnId, ExprPtr> equal;
  for (const ExprPtr& condition : equalities) {
    if (!condition->is_call("=") || !condition->args[0]->is_column() || !condition->args[1]->is_column()) continue;
    equal.emplace(condition->args[0]->column, condition->args[1]);
    equal.emplace(condition->args[1]->column, condition->args[0]);
  }
  if (equal.empty()) return {};
  Exprs all = known;
  ExprSet seen(known.begin(), known.end());
  for (size_t i = 0; i < all.size(); ++i) {
    const ExprPtr condition = all[i];
    const expression::Expr* column = restricted_column(condition);
    if (column == nullptr) continue;
    for (auto [other, end] = equal.equal_range(column->column); other != end; ++other) {
      ExprPtr derived = substitute(condition, {{column->column, other->second}});
      if (seen.insert(derived).second) all.push_back(std::move(derived));
    }
  }
  return {all.begin() + static_cast<ptrdiff_t>(known.size()), all.end()};
}

std::optional<RangeBound> as_bound(const ExprPtr& condition, const ColumnSet& master, const ColumnSet& detail) {
  if (condition->kind == expression::Kind::kOr && condition->args.size() == 2) {
    const size_t test = condition->args[0]->is_call("IS NULL") ? 0 : 1;
    std::optional<RangeBound> bound = as_bound(condition->args[1 - test], master, detail);
    if (!bound || !condition->args[test]->is_call("IS NULL")) return std::nullopt;
    const ExprPtr& tested = condition->args[test]->args[0];
    const auto is_tested = [&](const ExprPtr& side) {
      return expression::same(*tested, *side) || (side->is_call("cast") && expression::same(*tested, *side->args[0]));
    };
    bound->master_is_open = is_tested(bound->master);
    bound->detail_is_open = is_tested(bound->detail);
    return bound->master_is_open || bound->detail_is_open ? bound : std::nullopt;
  }
  const std::string_view name = condition->function ? std::string_view(condition->function->name) : "";
  if (!expression::is_comparison(name) || name == "=" || name == "<>" || condition->is_volatile) return std::nullopt;
  for (const size_t first : {0, 1}) {
    const ExprPtr& own = condition->args[first];
    const ExprPtr& other = condition->args[1 - first];
    if (reads_any(own, master) && reads_only(own, master) && reads_any(other, detail) && reads_only(other, detail)) {
      return RangeBound{own, other, (name[0] == '<') == (first == 0)};
    }
  }
  return std::nullopt;
}

std::array<ColumnSet, 2> split_by_side(const Node& join, ColumnSet columns) {
  ColumnSet left = unavailable_columns(*join.children[1], columns);
  for (const ColumnId id : left) columns.erase(id);
  return {std::move(left), std::move(columns)};
}

std::pair<std::vector<JoinKey>, Exprs> split_conditions(const Node& join) {
  const Exprs& conditions = join.as<Join>()->conditions;
  const auto [left_columns, right_columns] = split_by_side(join, free_columns(Node{Filter{conditions}}));
  std::pair<std::vector<JoinKey>, Exprs> parts;
  for (const ExprPtr& condition : conditions) {
    std::optional<JoinKey> key = as_key(condition, left_columns, right_columns);
    key ? parts.first.push_back(*std::move(key)) : parts.second.push_back(condition);
  }
  return parts;
}

std::optional<JoinKey> as_key(const ExprPtr& condition, const ColumnSet& left, const ColumnSet& right) {
  const bool null_safe = condition->is_call(expression::kNotDistinct);
  if ((!null_safe && !condition->is_call("=")) || condition->is_volatile) return std::nullopt;
  const auto is_of = [](const ExprPtr& expr, const ColumnSet& side) {
    return reads_any(expr, side) && reads_only(expr, side);
  };
  for (const size_t first : {0, 1}) {
    if (is_of(condition->args[first], left) && is_of(condition->args[1 - first], right)) {
      return JoinKey{condition->args[first], condition->args[1 - first], null_safe};
    }
  }
  return std::nullopt;
}

}  // namespace tenon::planner
