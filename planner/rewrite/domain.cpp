#include "planner/rewrite/domain.h"

#include <utility>

#include "core/deep_thread.h"

namespace tenon::planner {

using expression::make_comparison;
using expression::neutral_context;

namespace {

// Values that are equal may still differ to the subquery, as 1.0 and 1.00 do. So a domain holds their bytes.
Type held_type(const Type& type) {
  if (type.id == TypeId::kInterval) return TypeId::kUuid;
  return type.has_key() || !type.is_comparable() ? TypeId::kBytea : type;
}

ExprPtr as_held(const ExprPtr& value) { return expression::make_retyped(value, held_type(value->type)); }

}  // namespace

Domain::Domain(NodePtr& left, const ColumnSet& outer_columns, const ExprPtr& guard, ColumnTable& columns)
    : left_(left),
      outer_set_(outer_columns),
      outer_(outer_columns.begin(), outer_columns.end()),
      guard_(guard ? std::optional(guard->column) : std::nullopt),
      columns_(columns) {
  std::sort(outer_.begin(), outer_.end());
}

bool Domain::is_read_by(const Node& node) const {
  bool read = false;
  for_each_node(node, [&](const Node& part) {
    for_each_expr(part, [&](const ExprPtr& expr) { read |= reads_any(expr, outer_set_); });
  });
  return read;
}

Exprs Domain::same_values(const ColumnIds& first, const ColumnIds& second) const {
  Exprs conditions;
  for (size_t i = 0; i < first.size(); ++i) {
    Exprs pair{as_held(columns_.ref(first[i])), as_held(columns_.ref(second[i]))};
    // Values that differ only in trailing blanks are different members of the domain.
    const ExprPtr model = make_comparison(expression::kNotDistinct, pair[0], pair[1], neutral_context());
    conditions.push_back(expression::with_args(*model, std::move(pair)));
  }
  return conditions;
}

ColumnIds Domain::new_columns() const {
  ColumnIds ids;
  for (const ColumnId id : outer_) {
    const Type held = held_type(columns_.type(id));
    ids.push_back(held == columns_.type(id) ? columns_.add_like(id)
                                            : columns_.add(held, std::string(columns_.name(id))));
  }
  return ids;
}

Substitution Domain::held_in(const ColumnIds& held) const {
  Substitution substitution;
  for (size_t i = 0; i < outer_.size(); ++i)
    substitution[outer_[i]] = expression::make_retyped(columns_.ref(held[i]), columns_.type(outer_[i]));
  return substitution;
}

void Domain::rewrite_own(Node& node, const ColumnIds& held) const {
  const Substitution substitution = held_in(held);
  change_each_expr(node, [&](ExprPtr& expr) { expr = substitute(expr, substitution); });
}

// The subqueries of one query are a chain of joins that keep every left row. Each takes its domain from below the chain
// if it can, so that one shared plan serves all. Changes `values` to read the columns of the node that it returns.
NodePtr& Domain::find_source(Exprs& values) const {
  constexpr size_t kLargestValue = 1000;
  NodePtr* source = &left_;
  Exprs below = values;
  ColumnSet read = outer_set_;
  for (Node* node = left_.get();; node = node->children[0].get()) {
    const auto is_read = [&](ColumnId id) { return read.contains(id); };
    if (const auto* compute = node->as<Compute>()) {
      if (std::ranges::none_of(compute->columns, is_read, &Definition::id)) continue;
      Substitution definitions;
      for (const Definition& column : compute->columns) definitions[column.id] = column.expr;
      for (ExprPtr& value : below) {
        value = substitute(value, definitions);
        if (value->is_volatile || value->node_count > kLargestValue) return *source;
      }
      read = free_columns(Node{Filter{below}});
      continue;
    }
    const auto* join = node->as<Join>();
    const bool keeps_rows = join != nullptr && (join->type == JoinType::kSingle || join->type == JoinType::kMark);
    if (!keeps_rows ||
        (join->type == JoinType::kMark ? is_read(join->mark)
                                       : std::ranges::any_of(available_columns(*node->children[1]), is_read))) {
      return *source;
    }
    source = node->children.data();
    values = below;
  }
}

NodePtr Domain::read_values(ColumnIds& held) {
  Exprs values = columns_.refs(outer_);
  NodePtr& source = find_source(values);
  if (source->as<SharedRead>() == nullptr) {
    decorrelate(source, columns_);
    const ColumnIds ids = available_columns(*source);
    std::vector<RelationId> relations;
    for_each_node(*source, [&](const Node& node) { relations = relations.empty() ? node.relations : relations; });
    source = make_node(SharedRead{std::make_shared<SharedPlan>(SharedPlan{std::move(source), ids, "outer rows"}), ids});
    source->relations = std::move(relations);
  }
  SharedRead read = *source->as<SharedRead>();
  Substitution copies;
  for (ColumnId& id : read.ids) {
    const ColumnId original = std::exchange(id, columns_.add_like(id));
    copies[original] = columns_.ref(id);
  }
  held = new_columns();
  Aggregate distinct;
  Exprs reached;
  for (size_t i = 0; i < outer_.size(); ++i) {
    distinct.keys.push_back({held[i], as_held(substitute(values[i], copies))});
    if (outer_[i] == guard_) reached.push_back(distinct.keys.back().expr);
  }
  return make_node(std::move(distinct), filtered(make_node(std::move(read)), std::move(reached)));
}

// Where a Filter equates every outer column with a value of its own, those values can stand for the domain.
std::optional<ColumnIds> Domain::take_from_equalities(NodePtr& node) {
  auto* filter = node->as<Filter>();
  if (filter == nullptr || is_below_risk_ || is_read_by(*node->children[0])) return std::nullopt;
  Substitution equal;
  Exprs others;
  for (const ExprPtr& condition : filter->conditions) {
    const auto equates = [&](size_t side) {
      const ExprPtr& outer = condition->args[side];
      const ExprPtr& own = condition->args[1 - side];
      return outer->is_column() && outer_set_.contains(outer->column) && held_type(outer->type) == outer->type &&
             !reads_any(own, outer_set_) && !own->is_volatile && equal.try_emplace(outer->column, own).second;
    };
    if (!condition->is_call("=") || !(equates(0) || equates(1))) others.push_back(condition);
  }
  if (equal.size() < outer_.size()) return std::nullopt;
  const ColumnIds held = new_columns();
  std::vector<Definition> values;
  for (size_t i = 0; i < outer_.size(); ++i) {
    values.push_back({held[i], equal.at(outer_[i])});
    others.push_back(expression::make_is_null(columns_.ref(held[i]), true));
  }
  // A condition that can fail must not see values that no outer row has.
  if (std::any_of(others.begin(), others.end(),
                  [&](const ExprPtr& e) { return e->can_fail && reads_any(e, outer_set_); })) {
    return std::nullopt;
  }
  filter->conditions = std::move(others);
  node->children[0] = computed(std::move(node->children[0]), std::move(values));
  rewrite_own(*node, held);
  return held;
}

ColumnIds Domain::push_into(NodePtr& node, bool may_lose_empty_groups) {
  check_stack_depth();
  if (!is_read_by(*node)) {
    ColumnIds held;
    node = make_node(Join{}, std::move(node), read_values(held));
    return held;
  }
  if (std::optional<ColumnIds> held = take_from_equalities(node)) return *held;
  is_below_risk_ |= may_refuse_rows(*node);
  if (node->as<Aggregate>() != nullptr) return push_into_aggregate(node, may_lose_empty_groups);
  if (node->as<Limit>() != nullptr) return push_into_limit(node);
  if (node->as<Union>() != nullptr) return push_into_union(*node);
  if (node->as<Join>() != nullptr) return push_into_join(node);
  if (node->as<Recursion>() != nullptr) return push_into_recursion(*node);
  ColumnIds held = push_into(node->children[0]);
  rewrite_own(*node, held);
  if (auto* window = node->as<Window>()) {
    for (const ColumnId id : held) window->partition.push_back(columns_.ref(id));
  }
  return held;
}

ColumnIds Domain::push_into_aggregate(NodePtr& node, bool may_lose_empty_groups) {
  const ColumnIds below = push_into(node->children[0]);
  rewrite_own(*node, below);
  Aggregate& aggregate = *node->as<Aggregate>();
  const bool always_one_row = aggregate.keys.empty();
  ColumnIds grouped = new_columns();
  for (size_t i = 0; i < below.size(); ++i) aggregate.keys.push_back({grouped[i], columns_.ref(below[i])});
  if (!aggregate.seeds.empty()) return add_seed_groups(node, grouped);
  if (!always_one_row || may_lose_empty_groups) return grouped;
  std::vector<Definition> filled = fill_missing_groups(aggregate.calls, columns_);
  ColumnIds held;
  NodePtr values = read_values(held);
  node = computed(make_node(Join{JoinType::kLeft, same_values(held, grouped)}, std::move(values), std::move(node)),
                  std::move(filled));
  return held;
}

// An empty grouping set has a group for each outer value, even one with no rows. `grouped` are the last keys.
ColumnIds Domain::add_seed_groups(NodePtr& node, const ColumnIds& grouped) {
  Aggregate& aggregate = *node->as<Aggregate>();
  Values seeds;
  for (const std::vector<Value>& seed : std::exchange(aggregate.seeds, {})) {
    Exprs& row = seeds.rows.emplace_back();
    for (const Value& value : seed) row.push_back(expression::make_constant(value));
  }
  for (size_t i = 0; i + grouped.size() < aggregate.keys.size(); ++i) {
    seeds.ids.push_back(columns_.add_like(aggregate.keys[i].id));
  }
  ColumnIds held;
  NodePtr values = read_values(held);
  ColumnIds seeded = seeds.ids;
  seeded.insert(seeded.end(), held.begin(), held.end());

  std::vector<Definition> outputs = fill_missing_groups(aggregate.calls, columns_);
  ColumnIds found;
  for (size_t i = 0; i < seeded.size(); ++i) {
    found.push_back(columns_.add_like(aggregate.keys[i].id));
    outputs.push_back({std::exchange(aggregate.keys[i].id, found[i]),
                       expression::make_coalesce({columns_.ref(found[i]), columns_.ref(seeded[i])})});
  }
  NodePtr every_seed = make_node(Join{}, std::move(values), make_node(std::move(seeds)));
  node = computed(make_node(Join{JoinType::kFull, same_values(found, seeded)}, std::move(node), std::move(every_seed)),
                  std::move(outputs));
  return grouped;
}

// A limit for each outer value: the rows are numbered within it.
ColumnIds Domain::push_into_limit(NodePtr& node) {
  const Limit limit = *node->as<Limit>();
  NodePtr input = std::move(node->children[0]);
  const ColumnId id = columns_.add(TypeId::kBigint, "row_number");
  const ColumnId rank = columns_.add(TypeId::kBigint, "rank");
  Window window{.calls = {{id, WindowFunction::kRowNumber, {"row_number", {}, TypeId::kBigint}}}};
  if (!limit.ties.empty()) window.calls.push_back({rank, WindowFunction::kRank, {"rank", {}, TypeId::kBigint}});
  if (auto* sort = input->as<Sort>()) {
    window.order = std::move(sort->keys);
    input = std::move(input->children[0]);
  }
  node = make_node(std::move(window), std::move(input));
  ColumnIds held = push_into(node);
  const auto compare = [&](ColumnId column, std::string_view op, uint64_t bound) {
    const Value value = Value::bigint(static_cast<int64_t>(std::min<uint64_t>(bound, INT64_MAX)));
    return make_comparison(op, columns_.ref(column), expression::make_constant(value), neutral_context());
  };
  Exprs conditions{compare(id, ">", limit.offset)};
  if (limit.count)
    conditions.push_back(
        compare(limit.ties.empty() ? id : rank, "<=", *limit.count == 0 ? 0 : limit.offset + *limit.count));
  node = filtered(std::move(node), std::move(conditions));
  return held;
}

ColumnIds Domain::push_into_union(Node& node) {
  Union& all = *node.as<Union>();
  for (size_t child = 0; child < node.children.size(); ++child) {
    for (const ColumnId id : push_into(node.children[child])) all.inputs[child].push_back(id);
  }
  ColumnIds held = new_columns();
  all.ids.insert(all.ids.end(), held.begin(), held.end());
  return held;
}

// Each row carries the outer values that it is for from one round to the next.
ColumnIds Domain::push_into_recursion(Node& node) {
  Recursion& recursion = *node.as<Recursion>();
  const std::function<void(NodePtr&)> add_to_work_table = [&](NodePtr& part) {
    for (NodePtr& child : part->children) add_to_work_table(child);
    auto* table = part->as<WorkTable>();
    if (table == nullptr || table->work_table != recursion.work_table) return;
    const ColumnIds carried = new_columns();
    table->ids.insert(table->ids.end(), carried.begin(), carried.end());
    part = filtered(std::move(part), same_values(carried, outer_));
  };
  add_to_work_table(node.children[1]);
  for (const size_t term : {0, 1}) {
    for (const ColumnId id : push_into(node.children[term])) recursion.inputs[term].push_back(id);
  }
  ColumnIds held = new_columns();
  recursion.ids.insert(recursion.ids.end(), held.begin(), held.end());
  return held;
}

ColumnIds Domain::push_into_join(NodePtr& node) {
  Join& join = *node->as<Join>();
  std::vector<NodePtr>& sides = node->children;
  if (join.type == JoinType::kRight ||
      (join.type == JoinType::kInner && !join.lateral && !join.lookup && !is_read_by(*sides[0]))) {
    std::swap(sides[0], sides[1]);
    if (join.type == JoinType::kRight) join.type = JoinType::kLeft;
  }
  ColumnIds held = push_into(sides[0]);
  rewrite_own(*node, held);
  if (join.type != JoinType::kFull) {
    // The right side now reads the left one's copy, as a lateral join that is undone in its turn.
    const Substitution substitution = held_in(held);
    join.lateral |= is_read_by(*sides[1]);
    change_all_exprs(*sides[1], [&](ExprPtr& expr) { expr = substitute(expr, substitution); });
    return held;
  }
  const ColumnIds right = push_into(sides[1]);
  for (ExprPtr& condition : same_values(held, right)) join.conditions.push_back(std::move(condition));
  ColumnIds either = new_columns();
  std::vector<Definition> merged;
  for (size_t i = 0; i < held.size(); ++i) {
    merged.push_back({either[i], expression::make_coalesce({columns_.ref(held[i]), columns_.ref(right[i])})});
  }
  node = computed(std::move(node), std::move(merged));
  return either;
}

}  // namespace tenon::planner
