// Subqueries in expressions. Each becomes a lateral join, and the expression reads a column of that join.
#include "expression/kernels.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using plan::JoinType;

void add_join(Binder& binder, Level& level, ColumnIds ids, plan::Join join, NodePtr subquery) {
  join.lateral = true;
  guard_subquery(binder, level, join, *subquery);
  level.prerequisites.push_back({std::move(ids), plan::make_node(std::move(join), std::move(subquery))});
}

bool has_at_most_one_row(const plan::Node& node) {
  if (const auto* aggregate = node.as<plan::Aggregate>()) return aggregate->keys.empty();
  if (const auto* values = node.as<plan::Values>()) return values->rows.size() <= 1;
  if (const auto* limit = node.as<plan::Limit>();
      limit != nullptr && limit->ties.empty() && limit->count.value_or(2) <= 1) {
    return true;
  }
  const auto* join = node.as<plan::Join>();
  const bool keeps_count = node.as<plan::Compute>() != nullptr || node.as<plan::Filter>() != nullptr ||
                           (join != nullptr && (join->type == JoinType::kSingle || join->type == JoinType::kMark));
  return keeps_count && has_at_most_one_row(*node.children[0]);
}

// `value`, but an error where `row_count` is over 1. The error comes only if the value is used, as in PostgreSQL.
ExprPtr only_value(const Binder& binder, const ExprPtr& value, const ExprPtr& row_count) {
  const expression::Kernel kernel = [](const expression::Call& call) {
    for (size_t row = 0; row < call.size; ++row) {
      if (!call.args[1].is_null(row) && call.args[1].data<int64_t>()[row] > 1) {
        throw Error(SqlState::kCardinalityViolation, "more than one row returned by a subquery used as an expression");
      }
    }
    return call.args[0];
  };
  const expression::Function function{"only_value",   kernel, {.strict = false},
                                      binder.context, {},     expression::FunctionId::kOnlyValue};
  return expression::make_call(std::make_shared<expression::Function>(function), value->type, {value, row_count});
}

Exprs bind_scalar(Binder& binder, Level& level, Table table) {
  if (has_at_most_one_row(*table.node)) {
    add_join(binder, level, table.ids, {.type = JoinType::kSingle}, std::move(table.node));
    return binder.plan.columns.refs(table.ids);
  }
  plan::Aggregate aggregate{.calls = {binder.aggregate("count", {})}};
  ColumnIds ids{aggregate.calls[0].id};
  Exprs values;
  for (const ColumnId id : table.ids) {
    ids.push_back(aggregate.calls.emplace_back(binder.aggregate("any_value", {binder.ref(id)})).id);
    values.push_back(only_value(binder, binder.ref(ids.back()), binder.ref(ids[0])));
  }
  add_join(binder, level, ids, {.type = JoinType::kSingle},
           plan::make_node(std::move(aggregate), std::move(table.node)));
  return values;
}

// The order that a query's rows would leave in, as far as its text or a series settles that.
std::vector<plan::SortKey> written_order(Binder& binder, plan::Node& node) {
  if (const auto* sort = node.as<plan::Sort>()) return sort->keys;
  if (const auto* series = node.as<plan::Series>(); series != nullptr && series->step->is_constant()) {
    std::vector<plan::SortKey> keys = written_order(binder, *node.children[0]);
    keys.push_back({binder.ref(series->id), {.descending = to_text(series->step->value).starts_with('-')}});
    return keys;
  }
  if (auto* unnest = node.as<plan::Unnest>()) {
    std::vector<plan::SortKey> keys = written_order(binder, *node.children[0]);
    if (keys.empty() && !has_at_most_one_row(*node.children[0])) return keys;
    if (!unnest->ordinality) unnest->ordinality = binder.add_column(TypeId::kBigint, "ordinality");
    keys.push_back({binder.ref(*unnest->ordinality)});
    return keys;
  }
  const bool keeps_order =
      node.as<plan::Compute>() != nullptr || node.as<plan::Filter>() != nullptr || node.as<plan::Limit>() != nullptr;
  return keeps_order ? written_order(binder, *node.children[0]) : std::vector<plan::SortKey>();
}

ExprPtr bind_array_query(Binder& binder, Level& level, Table table) {
  if (table.ids.size() != 1) throw Error(SqlState::kSyntaxError, "subquery must return only one column");
  plan::AggregateCall call = binder.aggregate("array_agg", {binder.ref(table.ids[0])});
  call.order = written_order(binder, *table.node);
  const ExprPtr array = binder.ref(call.id);
  add_join(binder, level, {call.id}, {.type = JoinType::kSingle},
           plan::make_node(plan::Aggregate{.calls = {call}}, std::move(table.node)));
  return expression::make_coalesce({array, expression::make_constant(Value::text("", array->type))});
}

class Attacher {
 public:
  explicit Attacher(Level& level) : level_(level) {
    for (size_t i = 0; i < level.prerequisites.size(); ++i) {
      if (!level.prerequisites[i].node) continue;
      for (const ColumnId id : level.prerequisites[i].ids) waiting_[id] = i;
    }
  }

  [[nodiscard]] bool needs_any(const ExprPtr& expr) const {
    bool needs = false;
    if (!waiting_.empty()) {
      expression::for_each_column(*expr, [&](const auto& column) { needs |= waiting_.contains(column.column); });
    }
    return needs;
  }

  [[nodiscard]] plan::Join* mark_join(const ExprPtr& expr) {
    const auto found = expr->is_column() ? waiting_.find(expr->column) : waiting_.end();
    plan::Node* node = found == waiting_.end() ? nullptr : level_.prerequisites[found->second].node.get();
    plan::Join* join = node != nullptr ? node->as<plan::Join>() : nullptr;
    return join != nullptr && join->type == JoinType::kMark ? join : nullptr;
  }

  void attach(NodePtr& node, const ExprPtr& expr) {
    if (!waiting_.empty()) expression::for_each_column(*expr, [&](const auto& column) { attach(node, column.column); });
  }

  // The functions that give rows for `exprs` run in step, but for one that reads another's, which comes after it.
  void attach_sets(NodePtr& node, const Exprs& exprs) {
    for (const std::vector<size_t>& sets : sets_by_depth(exprs)) {
      for (const size_t set : sets) {
        for (const ColumnId read : plan::free_columns(*level_.prerequisites[set].node)) attach(node, read);
      }
      if (sets.size() == 1) attach(node, level_.prerequisites[sets[0]].ids[0]);
      if (sets.size() < 2) continue;
      plan::Unnest all;
      for (const size_t set : sets) {
        const NodePtr one = std::move(level_.prerequisites[set].node);
        if (const auto* series = one->as<plan::Series>()) all.series.push_back(*series);
        if (const auto* unnest = one->as<plan::Unnest>()) all.arrays.push_back(unnest->arrays[0]);
      }
      node = plan::make_node(std::move(all), std::move(node));
    }
  }

 private:
  [[nodiscard]] std::vector<std::vector<size_t>> sets_by_depth(const Exprs& exprs) const {
    const auto is_set = [](const Prerequisite& each) { return each.node && plan::repeats_rows(*each.node); };
    std::vector<std::vector<size_t>> sets;
    if (std::ranges::count_if(level_.prerequisites, is_set) < 2) return sets;
    std::unordered_map<size_t, size_t> depths;
    const std::function<size_t(const plan::Node&)> depth_below = [&](const plan::Node& reader) {
      const plan::ColumnSet read = plan::free_columns(reader);
      size_t deepest = 0;
      for (const ColumnId id : std::set(read.begin(), read.end())) {
        const auto found = waiting_.find(id);
        if (found == waiting_.end()) continue;
        const size_t position = found->second;
        if (const Prerequisite& each = level_.prerequisites[position]; !depths.contains(position)) {
          size_t depth = depth_below(*each.node);
          if (is_set(each)) {
            sets.resize(std::max(sets.size(), depth + 1));
            sets[depth++].push_back(position);
          }
          depths[position] = depth;
        }
        deepest = std::max(deepest, depths[position]);
      }
      return deepest;
    };
    depth_below(plan::Node{plan::Filter{exprs}});
    return sets;
  }

  void attach(NodePtr& node, ColumnId id) {
    const auto found = waiting_.find(id);
    if (found == waiting_.end()) return;
    NodePtr prerequisite = std::move(level_.prerequisites[found->second].node);
    if (!prerequisite) return;
    for (const ColumnId read : plan::free_columns(*prerequisite)) attach(node, read);
    prerequisite->children.insert(prerequisite->children.begin(), std::move(node));
    node = std::move(prerequisite);
  }

  Level& level_;
  std::unordered_map<ColumnId, size_t> waiting_;
};

}  // namespace

Exprs bind_subquery(Binder& binder, Level& level, const PgQuery__SubLink& link) {
  const Exprs left = link.testexpr != nullptr ? bind_row(binder, level, *link.testexpr) : Exprs();
  const PgQuery__SelectStmt& select = as_select(*link.subselect);
  BoundQuery query = link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK
                         ? bind_query(binder, &level, select)
                         : bind_fixed_query(binder, &level, select);
  if (link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK) {
    return bind_scalar(binder, level, binder.materialise(std::move(query)));
  }
  if (link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK) {
    return {bind_array_query(binder, level, binder.materialise(std::move(query)))};
  }
  plan::Join join{.type = JoinType::kMark, .mark = binder.add_column(TypeId::kBoolean, "subquery")};
  const ExprPtr mark = binder.ref(join.mark);
  const bool all = link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ALL_SUBLINK;
  NodePtr rows;
  if (link.testexpr == nullptr) {
    rows = std::move(query.node);
  } else {
    Table table = binder.materialise(std::move(query));
    Exprs once;
    for (const ExprPtr& field : left)
      once.push_back(field->is_volatile ? evaluated_once(binder, level, field) : guarded(binder, level, field));
    const std::string op = link.n_oper_name == 0 ? "=" : binder.names(PG_LIST(link, oper_name)).back();
    const ExprPtr test =
        as_condition(binder, compare_rows(binder, op, once, binder.plan.columns.refs(table.ids)), "ANY");
    join.mark_condition = all ? expression::make_not(test) : test;
    rows = std::move(table.node);
  }
  add_join(binder, level, {mark->column}, std::move(join), std::move(rows));
  return {all ? expression::make_not(mark) : mark};
}

ExprPtr evaluated_once(Binder& binder, Level& level, const ExprPtr& expr) {
  if (!expr->is_volatile) return expr;
  const ColumnId id = binder.add_column(expr->type, "value");
  const ExprPtr value = guarded(binder, level, expr);
  level.prerequisites.push_back({{id}, plan::make_node(plan::Compute{{{id, value}}})});
  return binder.ref(id);
}

plan::ColumnSet series_columns(const Level& level) {
  plan::ColumnSet columns;
  const auto is_known = [&](ColumnId id) { return columns.contains(id); };
  for (const Prerequisite& each : level.prerequisites) {
    if (each.node && (plan::repeats_rows(*each.node) ||
                      (!columns.empty() && std::ranges::any_of(plan::free_columns(*each.node), is_known)))) {
      columns.insert(each.ids.begin(), each.ids.end());
    }
  }
  return columns;
}

NodePtr with_prerequisites(Level& level, NodePtr node, const Exprs& exprs) {
  Attacher attacher(level);
  attacher.attach_sets(node, exprs);
  for (const ExprPtr& expr : exprs) attacher.attach(node, expr);
  return node;
}

NodePtr filter_with_subqueries(Level& level, NodePtr node, const ExprPtr& condition) {
  Attacher attacher(level);
  // The plain conditions go first, so that a correlated subquery is asked about fewer rows.
  Exprs plain;
  Exprs others;
  for (const ExprPtr& part : expression::conjuncts(condition))
    (attacher.needs_any(part) ? others : plain).push_back(part);
  node = plan::filtered(std::move(node), std::move(plain));
  std::unordered_map<ColumnId, size_t> uses;
  for (const ExprPtr& part : others)
    expression::for_each_column(*part, [&](const auto& column) { ++uses[column.column]; });
  for (const ExprPtr& part : others) {
    const bool negated = part->is_call("NOT");
    plan::Join* join = attacher.mark_join(negated ? part->args[0] : part);
    const bool is_whole_test = join != nullptr && !(negated && join->mark_condition) && uses[join->mark] == 1 &&
                               !level.read_by_guards.contains(join->mark);
    if (is_whole_test) {
      join->type = negated ? JoinType::kAnti : JoinType::kSemi;
      join->conditions = expression::conjuncts(std::exchange(join->mark_condition, nullptr));
    }
    attacher.attach(node, part);
    if (!is_whole_test) node = plan::filtered(std::move(node), {part});
  }
  return node;
}

}  // namespace tenon::sql
