// The items of GROUP BY, as keys and sets of them.
//
// With grouping sets a key is a place in the select list, as in PostgreSQL, and not a value: two results that are equal
// can be two keys, and a constant result is NULL outside its set while an equal constant elsewhere is not.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using KeySet = GroupClause::KeySet;
using KeySets = std::vector<KeySet>;

constexpr size_t kMaxSets = 4096;
constexpr size_t kMaxKeysInAllSets = 250'000;
constexpr size_t kMaxCubeElements = 12;

class GroupClauseBinder {
 public:
  GroupClauseBinder(Binder& binder, Level& level, std::vector<NamedExpr>& targets, bool has_sets)
      : binder_(binder), level_(level), targets_(targets), has_sets_(has_sets) {
    for (const plan::AggregateCall& call : level.aggregates) aggregates_.insert(call.id);
    for (const GroupingCall& call : level.groupings) aggregates_.insert(call.id);
    for (const WindowUse& use : level.windows) windows_.insert(use.call.id);
    // A subquery or a series that reads such a result is no key either.
    for (const Prerequisite& each : level.prerequisites) {
      if (!each.node || (aggregates_.empty() && windows_.empty())) continue;
      const plan::ColumnSet read = plan::free_columns(*each.node);
      for (plan::ColumnSet* results : {&aggregates_, &windows_}) {
        if (std::ranges::any_of(read, [&](ColumnId id) { return results->contains(id); }))
          results->insert(each.ids.begin(), each.ids.end());
      }
    }
    for (size_t i = 0; i < targets.size() && has_sets; ++i) {
      if (!targets[i].expr->is_constant()) first_target_.try_emplace(targets[i].expr, i);
    }
  }

  GroupClause bind(const PgQuery__SelectStmt& select) {
    KeySets& sets = clause_.sets;
    for (const Ast* item : PG_LIST(select, group_clause)) {
      const KeySets more = located(location_of(*item), [&] { return sets_of(*item); });
      check_size(sets.size() * more.size());
      // A plain key joins every set where it is, so that a long list of them is not copied for each.
      if (more.size() == 1) {
        for (KeySet& set : sets) set.insert(more[0].begin(), more[0].end());
        continue;
      }
      KeySets product;
      for (const KeySet& first : sets) {
        for (const KeySet& second : more) product.emplace_back(first).insert(second.begin(), second.end());
      }
      sets = std::move(product);
    }
    if (select.group_distinct != 0) {
      const std::set<KeySet> unique(sets.begin(), sets.end());
      sets.assign(unique.begin(), unique.end());
    }
    tie_targets_to_keys();
    return std::move(clause_);
  }

 private:
  void check_size(size_t sets) const {
    if (sets > kMaxSets)
      throw Error(SqlState::kStatementTooComplex, "too many grouping sets present (maximum {})", kMaxSets);
    if (sets > 1 && sets * clause_.keys.size() > kMaxKeysInAllSets) {
      throw Error(SqlState::kStatementTooComplex, "the grouping sets times their keys are more than {}",
                  kMaxKeysInAllSets);
    }
  }

  void tie_targets_to_keys() {
    for (const auto& [target, position] : key_of_target_) {
      const plan::Definition& key = clause_.keys[position];
      if (key.expr->is_constant() || !clause_.for_results.try_emplace(key.expr, position).second)
        targets_[target].expr = binder_.ref(key.id);
    }
    for (const auto& [expr, position] : clause_.for_grouping_calls) clause_.for_results.try_emplace(expr, position);
    for (auto& [written, expr] : level_.written_targets) {
      if (const auto target = constant_targets_.find(expr); target != constant_targets_.end())
        expr = targets_[target->second].expr;
    }
  }

  size_t add_key(const ExprPtr& written, std::optional<size_t> target) {
    if (plan::reads_any(written, aggregates_))
      throw Error(SqlState::kGroupingError, "aggregate functions are not allowed in GROUP BY");
    if (plan::reads_any(written, windows_))
      throw Error(SqlState::kWindowingError, "window functions are not allowed in GROUP BY");
    const ExprPtr expr = as_key(binder_, written);
    const size_t next = clause_.keys.size();
    size_t position = clause_.for_grouping_calls.try_emplace(expr, next).first->second;
    if (has_sets_ && target) {
      position = key_of_target_.try_emplace(*target, next).first->second;
      if (written->is_constant()) constant_targets_.emplace(written, *target);
    }
    if (position == next) {
      const std::string name = expr->is_column() ? binder_.plan.columns.name(expr->column) : "key";
      clause_.keys.push_back({binder_.add_copy(expr, name), expr});
    }
    return position;
  }

  // Here, unlike in ORDER BY, a name means an input column before it means a result column.
  [[nodiscard]] bool names_input(const PgQuery__ColumnRef& reference) const {
    if (reference.n_fields > 1) return true;
    const std::string name = binder_.names(PG_LIST(reference, fields))[0];
    const bool is_input = !matching(level_.scope->columns, name).empty();
    // In a view, a result keeps the name when its source gains it.
    const std::vector<std::string> result = is_input ? std::vector<std::string>() : std::vector{name};
    return binder_.pins.keep_names({"result", reference.location}, result).empty();
  }

  KeySet keys_of(const Ast& node) {
    if (node.node_case == PG_NODE(ROW_EXPR) &&
        node.row_expr->row_format != PG_QUERY__COERCION_FORM__COERCE_EXPLICIT_CALL) {
      KeySet keys;
      for (const Ast* field : PG_LIST(*node.row_expr, args)) keys.merge(keys_of(*field));
      return keys;
    }
    const bool is_input = node.node_case == PG_NODE(COLUMN_REF) && names_input(*node.column_ref);
    std::optional<size_t> target = is_input ? std::nullopt : find_target(binder_, level_, node, targets_, "GROUP BY");
    const ExprPtr key = target ? targets_[*target].expr : bind_expression(binder_, level_, node);
    if (const auto equal = first_target_.find(key); !target && equal != first_target_.end()) target = equal->second;
    return {add_key(key, target)};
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
      check_size(sets.size());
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

  Binder& binder_;
  Level& level_;
  std::vector<NamedExpr>& targets_;
  bool has_sets_;
  GroupClause clause_;
  plan::ColumnSet aggregates_;
  plan::ColumnSet windows_;
  GroupClause::Positions first_target_;
  std::map<size_t, size_t> key_of_target_;
  std::unordered_map<ExprPtr, size_t> constant_targets_;  // by address
};

}  // namespace

GroupClause bind_group_clause(Binder& binder, Level& level, const PgQuery__SelectStmt& select,
                              std::vector<NamedExpr>& targets) {
  if (select.n_group_clause == 0) return {};
  const bool has_sets = std::ranges::any_of(PG_LIST(select, group_clause),
                                            [](const Ast* item) { return item->node_case == PG_NODE(GROUPING_SET); });
  level.enter_clause("GROUP BY");
  GroupClause clause = GroupClauseBinder(binder, level, targets, has_sets).bind(select);
  level.enter_clause({});
  return clause;
}

}  // namespace tenon::sql
