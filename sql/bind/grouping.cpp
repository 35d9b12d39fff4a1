// The Aggregate of a SELECT. For several grouping sets, an Expand repeats each row for each set, with the keys outside
// the set made NULL and the set's number as one more key.
#include "expression/numeric/fixed_form.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using expression::make_constant;

class Grouping {
 public:
  Grouping(Binder& binder, Level& level, GroupClause clause)
      : binder_(binder),
        level_(level),
        keys_(std::move(clause.keys)),
        sets_(std::move(clause.sets)),
        positions_(std::move(clause.for_results)),
        argument_positions_(std::move(clause.for_grouping_calls)) {
    for (const auto& [key, position] : positions_) {
      if (key->type.id != TypeId::kPlainNumeric) continue;
      if (const auto form = expression::fixed_form(key); form && expression::ignoring_scale(key) != key)
        fixed_positions_.try_emplace(form->value, position);
    }
    for (const Prerequisite& prerequisite : level.prerequisites) {
      if (prerequisite.node && plan::repeats_rows(*prerequisite.node)) set_calls_.insert(prerequisite.ids[0]);
    }
  }

  // Once the calls that the keys and the aggregates need are placed.
  void forget_later_set_calls() {
    for (const Prerequisite& prerequisite : level_.prerequisites) {
      if (prerequisite.node && plan::repeats_rows(*prerequisite.node)) set_calls_.erase(prerequisite.ids[0]);
    }
  }

  // An expression after the Aggregate, in terms of its columns.
  ExprPtr regrouped(const ExprPtr& expr) {
    return expression::rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (part->is_constant()) return nullptr;
      if (const auto key = positions_.find(part); key != positions_.end()) return binder_.ref(keys_[key->second].id);
      if (const auto key = fixed_positions_.find(part); key != fixed_positions_.end())
        return binder_.cast(binder_.ref(keys_[key->second].id), part->type);
      refuse(part->is_column() && set_calls_.contains(part->column),
             "a function that gives rows both within a key of GROUP BY and outside it");
      if (!part->is_column() || !level_.from_columns.contains(part->column)) return nullptr;
      if (!follows_from_primary_key(part)) {
        throw Error(SqlState::kGroupingError,
                    "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate function",
                    binder_.plan.columns.name(part->column));
      }
      positions_.emplace(part, keys_.size());
      sets_[0].insert(keys_.size());
      return binder_.ref(keys_.emplace_back(plan::Definition{binder_.plan.columns.add_like(part->column), part}).id);
    });
  }

  [[nodiscard]] const std::vector<plan::Definition>& keys() const { return keys_; }

  NodePtr build(NodePtr node) {
    plan::Aggregate aggregate{keys_, std::move(level_.aggregates)};
    ExprPtr set_number = make_constant(Value::integer(0));
    if (sets_.size() > 1) {
      node = expand(std::move(node), aggregate);
      set_number = binder_.ref(aggregate.keys.back().id);
    }
    std::vector<plan::Definition> masks;
    for (const GroupingCall& call : level_.groupings) masks.push_back({call.id, grouping_mask(call, set_number)});
    return plan::computed(plan::make_node(std::move(aggregate), std::move(node)), std::move(masks));
  }

 private:
  [[nodiscard]] bool follows_from_primary_key(const ExprPtr& column) const {
    const auto is_key = [&](const ExprPtr& part) { return positions_.contains(part); };
    const auto is_column = [&](const NamedExpr& named) { return expression::same(*named.expr, *column); };
    return sets_.size() == 1 && std::any_of(level_.scope->tables.begin(), level_.scope->tables.end(), [&](auto& table) {
             return !table.primary_key.empty() &&
                    std::all_of(table.primary_key.begin(), table.primary_key.end(), is_key) &&
                    std::any_of(table.columns.begin(), table.columns.end(), is_column);
           });
  }

  NodePtr expand(NodePtr node, plan::Aggregate& aggregate) {
    std::vector<plan::Definition> inputs;
    plan::Expand copies;
    aggregate.keys.push_back({binder_.add_column(TypeId::kInteger, "grouping set")});
    for (plan::Definition& key : aggregate.keys) {
      if (key.expr) inputs.push_back({binder_.plan.columns.add_like(key.id), key.expr});
      copies.ids.push_back(binder_.plan.columns.add_like(key.id));
      key.expr = binder_.ref(copies.ids.back());
    }
    Exprs values;
    Exprs nulls;
    for (const plan::Definition& input : inputs) {
      values.push_back(binder_.ref(input.id));
      nulls.push_back(make_constant(Value::null(input.expr->type)));
    }
    for (size_t number = 0; number < sets_.size(); ++number) {
      Exprs& variant = copies.variants.emplace_back(nulls);
      for (const size_t key : sets_[number]) variant[key] = values[key];
      variant.push_back(make_constant(Value::integer(static_cast<int32_t>(number))));
      if (!sets_[number].empty()) continue;
      std::vector<Value>& seed = aggregate.seeds.emplace_back();
      for (const ExprPtr& constant : variant) seed.push_back(constant->value);
    }
    return plan::make_node(std::move(copies), plan::computed(std::move(node), std::move(inputs)));
  }

  [[nodiscard]] ExprPtr grouping_mask(const GroupingCall& call, const ExprPtr& set_number) const {
    Exprs branches;
    for (size_t number = 0; number < sets_.size(); ++number) {
      int32_t mask = 0;
      for (const ExprPtr& arg : call.args) {
        const auto key = argument_positions_.find(arg);
        if (key == argument_positions_.end()) {
          throw Error(SqlState::kGroupingError,
                      "arguments to GROUPING must be grouping expressions of the associated query level");
        }
        mask = mask * 2 + (sets_[number].contains(key->second) ? 0 : 1);
      }
      if (number + 1 < sets_.size()) {
        branches.push_back(
            binder_.call("=", {set_number, make_constant(Value::integer(static_cast<int32_t>(number)))}));
      }
      branches.push_back(make_constant(Value::integer(mask)));
    }
    return expression::make_case(branches);
  }

  Binder& binder_;
  Level& level_;
  std::vector<plan::Definition> keys_;
  std::vector<GroupClause::KeySet> sets_;
  GroupClause::Positions positions_;
  GroupClause::Positions argument_positions_;
  GroupClause::Positions fixed_positions_;  // what a cast or a comparison makes of a plain numeric key
  std::set<ColumnId> set_calls_;            // the values of those that run before the Aggregate
};

// A subquery in a branch that was folded away is never run, and may stand where ungrouped columns can be named.
void drop_unread_subqueries(Level& level, const std::vector<ExprPtr*>& later) {
  plan::ColumnSet read;
  for (const ExprPtr* expr : later) {
    expression::for_each_column(**expr, [&](const auto& column) { read.insert(column.column); });
  }
  // A prerequisite reads only those before it.
  for (auto each = level.prerequisites.rbegin(); each != level.prerequisites.rend(); ++each) {
    if (!each->node) continue;
    const bool is_read =
        std::any_of(each->ids.begin(), each->ids.end(), [&](ColumnId id) { return read.contains(id); });
    if (is_read || plan::repeats_rows(*each->node)) {
      read.merge(plan::free_columns(*each->node));
    } else {
      each->node = nullptr;
    }
  }
}

}  // namespace

NodePtr apply_grouping(Binder& binder, Level& level, GroupClause clause, NodePtr node,
                       const std::vector<ExprPtr*>& later) {
  Grouping grouping(binder, level, std::move(clause));
  Exprs inputs;
  const plan::Node reader{plan::Aggregate{grouping.keys(), level.aggregates}};
  plan::for_each_expr(reader, [&](const ExprPtr& expr) { inputs.push_back(expr); });
  node = with_prerequisites(level, std::move(node), inputs);
  grouping.forget_later_set_calls();

  drop_unread_subqueries(level, later);
  for (ExprPtr* expr : later) *expr = grouping.regrouped(*expr);
  for (const Prerequisite& prerequisite : level.prerequisites) {
    if (prerequisite.node)
      plan::change_all_exprs(*prerequisite.node, [&](ExprPtr& expr) { expr = grouping.regrouped(expr); });
  }
  return grouping.build(std::move(node));
}

}  // namespace tenon::sql
