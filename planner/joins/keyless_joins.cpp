// Rewrites the joins that would otherwise try every pair of rows.
#include <utility>

#include "core/deep_thread.h"
#include "planner/conditions.h"
#include "planner/joins/made_keys.h"
#include "planner/ordering.h"

namespace tenon::planner {
namespace {

using expression::make_comparison;
using expression::make_is_null;
using expression::neutral_context;

// Null unless it is `a = b OR (a IS NULL AND b IS NULL)`.
ExprPtr as_not_distinct(const ExprPtr& condition) {
  if (condition->kind != expression::Kind::kOr || condition->args.size() != 2 || condition->is_volatile) return nullptr;
  const size_t first = condition->args[0]->is_call("=") ? 0 : 1;
  const ExprPtr& equality = condition->args[first];
  const Exprs tests = expression::conjuncts(condition->args[1 - first]);
  const auto is_tested = [&](const ExprPtr& value) {
    return value->type.is_basic() && std::ranges::any_of(tests, [&](const ExprPtr& test) {
             return test->is_call("IS NULL") &&
                    expression::same(*without_widening(test->args[0]), *without_widening(value));
           });
  };
  if (!equality->is_call("=") || tests.size() != 2 || !std::ranges::all_of(equality->args, is_tested) ||
      expression::same(*without_widening(equality->args[0]), *without_widening(equality->args[1])))
    return nullptr;
  const ExprPtr model =
      make_comparison(expression::kNotDistinct, equality->args[0], equality->args[1], neutral_context());
  return expression::with_args(*model, equality->args);
}

class KeylessJoins {
 public:
  KeylessJoins(ColumnTable& columns, Statistics& statistics) : columns_(columns), statistics_(statistics) {}

  void visit(NodePtr& node) {
    check_stack_depth();
    for (NodePtr& child : node->children) visit(child);
    auto* join = node->as<Join>();
    if (join == nullptr || join->lookup || join->is_gate || has_volatile_expr(*node)) return;
    const auto [keys, others] = split_conditions(*node);
    if (!passes_columns(*node, 1)) keep_extremes(*node, keys, others);
    if (!keys.empty()) return;
    join->mark_condition ? split_row_test(node) : make_keys(node);
  }

 private:
  template <typename... Children>
  static NodePtr estimated(double rows, Operator op, Children... children) {
    NodePtr node = make_node(std::move(op), std::move(children)...);
    node->estimated_rows = rows;
    return node;
  }

  // `rows` is cached, and reads the cache. Gives a second reader, whose columns `copies` has.
  NodePtr read_twice(NodePtr& rows, Substitution& copies) {
    const double count = rows->estimated_rows;
    std::vector<RelationId> relations;
    for_each_node(*rows, [&](const Node& node) { relations = relations.empty() ? node.relations : relations; });
    const ColumnIds ids = available_columns(*rows);
    SharedRead again{std::make_shared<SharedPlan>(SharedPlan{std::move(rows), ids, "rows that are joined twice"})};
    rows = estimated(count, SharedRead{again.shared, ids});
    rows->relations = relations;
    for (const ColumnId id : ids) copies[id] = columns_.ref(again.ids.emplace_back(columns_.add_like(id)));
    NodePtr second = make_node(std::move(again));
    second->relations = std::move(relations);
    statistics_.estimate(*second);
    return second;
  }

  // Puts a second reader of the rows in their place in a join's conditions, and gives it with the test that two rows of
  // the readers are the same row.
  std::pair<NodePtr, ExprPtr> numbered_copy(NodePtr& rows, Exprs& conditions) {
    const ColumnId number = columns_.add(TypeId::kBigint, "row_number");
    const double count = rows->estimated_rows;
    rows =
        estimated(count, Window{.calls = {{number, WindowFunction::kRowNumber, {"row_number", {}, TypeId::kBigint}}}},
                  std::move(rows));
    Substitution copies;
    NodePtr copy = read_twice(rows, copies);
    for (ExprPtr& condition : conditions) condition = substitute(condition, copies);
    return {std::move(copy), make_comparison("=", columns_.ref(number), copies[number], neutral_context())};
  }

  // Made keys repeat rows. So where rows without a match count, the matches are found apart and joined back.
  void make_keys(NodePtr& node) {
    Join& join = *node->as<Join>();
    if (!can_make_keys(*node)) return;
    if (join.type == JoinType::kInner) return add_made_keys(*node, columns_);
    std::vector<NodePtr>& sides = node->children;
    if (join.type == JoinType::kRight) {
      std::swap(sides[0], sides[1]);
      join.type = JoinType::kLeft;
    }
    const double rows = node->estimated_rows;
    Join pairs{passes_columns(*node, 1) ? JoinType::kInner : JoinType::kSemi, std::move(join.conditions)};
    auto [left, is_same_left] = numbered_copy(sides[0], pairs.conditions);
    auto [right, is_same_right] = join.type == JoinType::kFull ? numbered_copy(sides[1], pairs.conditions)
                                                               : std::pair(std::move(sides[1]), ExprPtr());
    const double matched_rows = std::max(rows, left->estimated_rows);
    NodePtr matches = estimated(matched_rows, std::move(pairs), std::move(left), std::move(right));
    add_made_keys(*matches, columns_);
    if (join.type == JoinType::kFull) {
      sides[0] = estimated(rows, Join{JoinType::kLeft, {is_same_left}}, std::move(sides[0]), std::move(matches));
      join.conditions = {is_same_right};
    } else {
      sides[1] = std::move(matches);
      join.conditions = {is_same_left};
    }
  }

  // (a, b) IN (SELECT x, y …) is true if some row is equal, and else NULL if some row is equal but for NULLs.
  void split_row_test(NodePtr& node) {
    constexpr size_t kMostKeyedColumns = 3;
    constexpr double kFewRows = 8;
    const Join test = *node->as<Join>();
    const Exprs equalities = expression::conjuncts(test.mark_condition);
    const std::array sides = split_by_side(*node, free_columns(Node{Filter{equalities}}));
    const auto is_key = [&](const ExprPtr& each) {
      return each->is_call("=") && each->args[0]->type.is_basic() && !may_refuse_values(each) &&
             as_key(each, sides[0], sides[1]);
    };
    const double rows = node->estimated_rows;
    if (equalities.size() < 2 || !std::ranges::all_of(equalities, is_key) ||
        std::min(rows, node->children[1]->estimated_rows) <= kFewRows)
      return;
    Join equal{JoinType::kMark, test.conditions, false, columns_.add(TypeId::kBoolean, "equal")};
    Join unknown{JoinType::kMark, test.conditions, false, columns_.add(TypeId::kBoolean, "equal but for NULLs")};
    equal.conditions.insert(equal.conditions.end(), equalities.begin(), equalities.end());
    Exprs branches{expression::make_and({})};
    for (size_t i = 0; i < equalities.size(); ++i) {
      const Exprs ways{equalities[i], make_is_null(equalities[i]->args[0]), make_is_null(equalities[i]->args[1])};
      if (i >= kMostKeyedColumns) {
        unknown.conditions.push_back(expression::make_or(ways));
        continue;
      }
      for (const ExprPtr& branch : std::exchange(branches, {})) {
        for (const ExprPtr& way : ways) branches.push_back(expression::make_and({branch, way}));
      }
    }
    // The first has no NULL.
    if (equalities.size() <= kMostKeyedColumns) branches.erase(branches.begin());
    unknown.conditions.push_back(expression::make_or(branches));
    Substitution copies;
    NodePtr again = read_twice(node->children[1], copies);
    for (ExprPtr& condition : unknown.conditions) condition = substitute(condition, copies);
    const auto constant = [](const Value& value) { return expression::make_constant(value); };
    const ExprPtr mark =
        expression::make_case({columns_.ref(equal.mark), constant(Value::boolean(true)), columns_.ref(unknown.mark),
                               constant(Value::null(TypeId::kBoolean)), constant(Value::boolean(false))});
    node->op = std::move(equal);
    node = estimated(rows, std::move(unknown), std::move(node), std::move(again));
    make_keys(node);
    node = estimated(rows, Compute{{{test.mark, mark}}}, std::move(node));
  }

  // Whether some right value is less than a left one depends only on the least, and on whether some is NULL.
  void keep_extremes(Node& node, const std::vector<JoinKey>& keys, const Exprs& others) {
    constexpr double kLeastRowsPerKey = 16;
    Join& join = *node.as<Join>();
    if (others.size() != (join.mark_condition ? 0 : 1)) return;
    const ExprPtr test = join.mark_condition ? join.mark_condition : others[0];
    if (!test->function || !expression::is_comparison(test->function->name) || test->is_call("=")) return;
    const std::array sides = split_by_side(node, free_columns(Node{Filter{{test}}}));
    const size_t own = reads_any(test->args[0], sides[1]) ? 0 : 1;
    const ExprPtr& value = test->args[own];
    NodePtr& rows = node.children[1];
    Exprs values;
    for (const JoinKey& key : keys) values.push_back(key.right);
    const double groups = statistics_.distinct_in(*rows, values);
    if (!reads_only(value, sides[1]) || reads_any(test->args[1 - own], sides[1]) || may_refuse_values(value) ||
        !value->type.is_basic() || rows->estimated_rows < kLeastRowsPerKey * groups)
      return;
    Aggregate extremes{{{columns_.add(TypeId::kBoolean, "is NULL"), make_is_null(value)}}};
    Exprs conditions;
    for (const JoinKey& key : keys) {
      const ExprPtr grouped =
          columns_.ref(extremes.keys.emplace_back(Definition{columns_.add(key.right->type, "key"), key.right}).id);
      const ExprPtr model =
          make_comparison(key.null_safe ? expression::kNotDistinct : "=", key.left, key.right, neutral_context());
      conditions.push_back(expression::with_args(*model, {key.left, grouped}));
    }
    Exprs tests;
    const std::string_view op =
        own == 0 ? std::string_view(test->function->name) : expression::mirrored(test->function->name);
    for (const std::string_view name : {"min", "max"}) {
      if (op != "<>" && (op[0] == '<') != (name == "min")) continue;
      expression::BoundAggregate function = expression::call_aggregate(name, {value}, neutral_context());
      const ColumnId id = columns_.add(function.result, std::string(name));
      extremes.calls.push_back({id, std::move(function)});
      Exprs operands = test->args;
      operands[own] = columns_.ref(id);
      tests.push_back(expression::with_args(*test, std::move(operands)));
    }
    (join.mark_condition ? join.mark_condition : conditions.emplace_back()) = expression::make_or(tests);
    join.conditions = std::move(conditions);
    rows = estimated(groups, std::move(extremes), std::move(rows));
  }

  ColumnTable& columns_;
  Statistics& statistics_;
};

}  // namespace

void join_on_nulls(Node& node) {
  check_stack_depth();
  for (const NodePtr& child : node.children) join_on_nulls(*child);
  if (node.as<Join>() == nullptr) return;
  for (ExprPtr& condition : node.as<Join>()->conditions) {
    if (ExprPtr equality = as_not_distinct(condition)) condition = std::move(equality);
  }
}

void make_join_keys(NodePtr& node, ColumnTable& columns, Statistics& statistics) {
  KeylessJoins(columns, statistics).visit(node);
}

}  // namespace tenon::planner
