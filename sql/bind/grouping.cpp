// GROUP BY and its grouping sets. For several sets, an Expand repeats each row for each set, with the keys outside the
// set made NULL and the set's number as one more key.
#include <set>

#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using expression::make_constant;
using KeySet = std::set<size_t>;
using KeySets = std::vector<KeySet>;

constexpr size_t kMaxSets = 4096;
constexpr size_t kMaxCubeElements = 12;

class Grouping {
 public:
  Grouping(Binder& binder, Level& level, const std::vector<NamedExpr>& targets)
      : binder_(binder), level_(level), targets_(targets) {}

  void bind_clause(const PgQuery__SelectStmt& select) {
    level_.enter_clause("GROUP BY");
    for (const Ast* item : PG_LIST(select, group_clause)) {
      const KeySets more = located(location_of(*item), [&] { return sets_of(*item); });
      if (sets_.size() * more.size() > kMaxSets) {
        throw Error(SqlState::kStatementTooComplex, "too many grouping sets present (maximum {})", kMaxSets);
      }
      KeySets product;
      for (const KeySet& first : sets_) {
        for (const KeySet& second : more) product.emplace_back(first).insert(second.begin(), second.end());
      }
      sets_ = std::move(product);
    }
    if (select.group_distinct != 0) {
      const std::set<KeySet> unique(sets_.begin(), sets_.end());
      sets_.assign(unique.begin(), unique.end());
    }
  }

  // An expression after the Aggregate, in terms of its columns.
  ExprPtr regrouped(const ExprPtr& expr) {
    return expression::rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (part->is_constant()) return nullptr;
      if (const auto key = positions_.find(part); key != positions_.end()) return binder_.ref(keys_[key->second].id);
      if (!part->is_column() || !level_.from_columns.contains(part->column)) return nullptr;
      if (!follows_from_primary_key(part)) {
        throw Error(SqlState::kGroupingError,
                    "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate function",
                    binder_.plan.columns.name(part->column));
      }
      const size_t position = add_key(part);
      sets_[0].insert(position);
      return binder_.ref(keys_[position].id);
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
  size_t add_key(const ExprPtr& expr) {
    const auto [entry, added] = positions_.try_emplace(expr, keys_.size());
    if (added) {
      const std::string name = expr->is_column() ? binder_.plan.columns.name(expr->column) : "key";
      keys_.push_back({binder_.add_column(expr->type, name), expr});
    }
    return entry->second;
  }

  KeySet keys_of(const Ast& node) {
    if (node.node_case == PG_NODE(ROW_EXPR) &&
        node.row_expr->row_format != PG_QUERY__COERCION_FORM__COERCE_EXPLICIT_CALL) {
      KeySet keys;
      for (const Ast* field : PG_LIST(*node.row_expr, args)) keys.merge(keys_of(*field));
      return keys;
    }
    // Here, unlike in ORDER BY, a name means an input column before it means a result column.
    const bool is_input = node.node_case == PG_NODE(COLUMN_REF) &&
                          !matching(level_.scope->columns, binder_.names(PG_LIST(*node.column_ref, fields))[0]).empty();
    ExprPtr key = is_input ? nullptr : find_target(binder_, level_, node, targets_, "GROUP BY");
    if (!key) key = bind_expression(binder_, level_, node);
    for (const plan::AggregateCall& call : level_.aggregates) {
      if (plan::reads_any(key, {call.id}))
        throw Error(SqlState::kGroupingError, "aggregate functions are not allowed in GROUP BY");
    }
    for (const WindowUse& use : level_.windows) {
      if (plan::reads_any(key, {use.call.id}))
        throw Error(SqlState::kWindowingError, "window functions are not allowed in GROUP BY");
    }
    return {add_key(expression::resolve_unknown(key, binder_.context))};
  }

  KeySets sets_of(const Ast& node) {
    if (node.node_case != PG_NODE(GROUPING_SET)) return {keys_of(node)};
    const NodeList content = PG_LIST(*node.grouping_set, content);
    const PgQuery__GroupingSetKind kind = node.grouping_set->kind;
    KeySets sets(kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_SETS ? 0 : 1);
    if (kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_CUBE && content.size() > kMaxCubeElements) {
      throw Error(SqlState::kTooManyColumns, "CUBE is limited to {} elements", kMaxCubeElements);
    }
    for (const Ast* element : content) {
      if (kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_SETS) {
        for (KeySet& set : sets_of(*element)) sets.push_back(std::move(set));
        continue;
      }
      const KeySet keys = keys_of(*element);
      const size_t count = sets.size();
      for (size_t i = kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_CUBE ? 0 : count - 1; i < count; ++i) {
        KeySet larger = sets[i];
        larger.insert(keys.begin(), keys.end());
        sets.push_back(std::move(larger));
      }
    }
    return sets;
  }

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
    for (size_t number = 0; number < sets_.size(); ++number) {
      Exprs& variant = copies.variants.emplace_back();
      for (size_t key = 0; key < inputs.size(); ++key) {
        variant.push_back(sets_[number].contains(key) ? binder_.ref(inputs[key].id)
                                                      : make_constant(Value::null(inputs[key].expr->type)));
      }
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
        const auto key = positions_.find(arg);
        if (key == positions_.end()) {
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
  const std::vector<NamedExpr>& targets_;
  std::vector<plan::Definition> keys_;
  std::unordered_map<ExprPtr, size_t, expression::ExprHash, expression::ExprEqual> positions_;
  KeySets sets_{1};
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
    if (is_read || each->node->as<plan::Join>() == nullptr) {
      read.merge(plan::free_columns(*each->node));
    } else {
      each->node = nullptr;
    }
  }
}

}  // namespace

NodePtr bind_grouping(Binder& binder, Level& level, const PgQuery__SelectStmt& select, NodePtr node,
                      const std::vector<NamedExpr>& targets, const std::vector<ExprPtr*>& later) {
  if (select.n_group_clause == 0 && select.having_clause == nullptr && level.aggregates.empty() &&
      level.groupings.empty()) {
    return node;
  }
  Grouping grouping(binder, level, targets);
  grouping.bind_clause(select);
  Exprs inputs;
  const plan::Node reader{plan::Aggregate{grouping.keys(), level.aggregates}};
  plan::for_each_expr(reader, [&](const ExprPtr& expr) { inputs.push_back(expr); });
  node = with_prerequisites(level, std::move(node), inputs);

  drop_unread_subqueries(level, later);
  for (ExprPtr* expr : later) *expr = grouping.regrouped(*expr);
  for (const Prerequisite& prerequisite : level.prerequisites) {
    if (prerequisite.node)
      plan::change_all_exprs(*prerequisite.node, [&](ExprPtr& expr) { expr = grouping.regrouped(expr); });
  }
  return grouping.build(std::move(node));
}

}  // namespace tenon::sql
