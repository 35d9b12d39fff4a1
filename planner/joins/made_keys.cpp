#include "planner/joins/made_keys.h"

#include "expression/arrays/kernels.h"
#include "expression/kernels.h"
#include "planner/conditions.h"
#include "vector/sort_key.h"

namespace tenon::planner {
namespace {

using expression::FunctionId;
using expression::make_comparison;
using expression::make_constant;
using expression::neutral_context;

using Sides = std::array<ColumnSet, 2>;

constexpr size_t kMostBranches = 32;
// With so few rows on one side, trying every pair is quicker.
constexpr double kFewRows = 8;
// A text is looked up by its starts of these lengths, and a prefix by the longest of them that it has.
constexpr std::array<size_t, 22> kPrefixLengths{0,  1,  2,  3,  4,  5,  6,  7,  8,  10, 12,
                                                14, 16, 20, 24, 28, 32, 40, 48, 64, 96, 128};

// One branch of an OR.
struct Branch {
  std::vector<JoinKey> keys;
  std::array<Exprs, 2> own;  // the conditions on each side alone
  bool has_others = false;
};

std::optional<size_t> side_of(const ExprPtr& expr, const Sides& sides) {
  if (expr->is_volatile || may_refuse_values(expr)) return std::nullopt;
  return reads_only(expr, sides[0])   ? std::optional<size_t>(0)
         : reads_only(expr, sides[1]) ? std::optional<size_t>(1)
                                      : std::nullopt;
}

// None unless every branch has a key, or needs none since no condition in it reads both sides.
std::vector<Branch> branches_of(const ExprPtr& condition, const Sides& sides) {
  if (condition->kind != expression::Kind::kOr || condition->is_volatile || condition->args.size() > kMostBranches)
    return {};
  std::vector<Branch> branches;
  for (const ExprPtr& alternative : condition->args) {
    Branch& branch = branches.emplace_back();
    for (const ExprPtr& part : expression::conjuncts(alternative)) {
      if (const std::optional<JoinKey> key =
              may_refuse_values(part) ? std::nullopt : as_key(part, sides[0], sides[1])) {
        branch.keys.push_back(*key);
      } else if (const std::optional<size_t> side = side_of(part, sides)) {
        branch.own[*side].push_back(part);
      } else {
        branch.has_others = true;
      }
    }
    if (branch.keys.empty() && branch.has_others) return {};
  }
  return std::ranges::all_of(branches, [](const Branch& branch) { return branch.keys.empty(); }) ? std::vector<Branch>()
                                                                                                 : branches;
}

// The side that gives the second argument of a call whose first is of the other side.
std::optional<size_t> side_of_second(const ExprPtr& call, const Sides& sides) {
  const auto side_giving = [&](const ExprPtr& arg) {
    return arg->is_volatile || arg->sole_column == expression::Expr::kNoColumn ? std::nullopt
           : reads_only(arg, sides[0])                                         ? std::optional<size_t>(0)
           : reads_only(arg, sides[1])                                         ? std::optional<size_t>(1)
                                                                               : std::nullopt;
  };
  const std::optional<size_t> first = side_giving(call->args[0]);
  const std::optional<size_t> second = side_giving(call->args[1]);
  return first && second && first != second ? second : std::nullopt;
}

bool is_element_test(const ExprPtr& condition, const Sides& sides) {
  if (condition->function_id() != FunctionId::kEqualsAny || !side_of_second(condition, sides)) return false;
  const Type& value = condition->args[0]->type;
  const Type element = condition->args[1]->type.element_type();
  // Elements that differ must still do so in the type of the comparison.
  return (value.is_integer() && element.is_integer()) || (value.is_basic() && value == element) ||
         (value.id == TypeId::kVarchar && element == TypeId::kText) ||
         (value == TypeId::kText && element.id == TypeId::kVarchar);
}

bool is_prefix_test(const ExprPtr& condition, const Sides& sides) {
  const FunctionId id = condition->function_id();
  if ((id != FunctionId::kLike && id != FunctionId::kStartsWith) || !side_of_second(condition, sides)) return false;
  ExprPtr start = condition->args[1];
  while (start->function_id() == FunctionId::kConcatenate) start = start->args[0];
  const bool starts_open =
      id == FunctionId::kLike && start->is_constant() && start->value.string().find_first_of("%_") == 0;
  return !starts_open && std::ranges::all_of(condition->args, [](const ExprPtr& arg) {
    return arg->type.id == TypeId::kText || arg->type.id == TypeId::kVarchar;
  });
}

ExprPtr call_of(std::string name, expression::Kernel kernel, const Type& result, const ExprPtr& arg) {
  const expression::Function function{std::move(name), std::move(kernel), {.can_fail = false}, neutral_context()};
  return expression::make_call(std::make_shared<expression::Function>(function), result, {arg});
}

bool write_distinct_elements(const expression::Call& call, size_t row, std::string& out) {
  if (call.args[0].is_null(row)) return false;
  const Vector elements = elements_of(call.args[0].value(row));
  const Vector keys = keys_of(elements);
  Selection order;
  for (uint32_t i = 0; i < elements.size(); ++i) {
    if (!elements.is_null(i)) order.push_back(i);
  }
  const auto compare = [&](uint32_t a, uint32_t b) { return count_work(), compare_values(keys, a, keys, b); };
  std::ranges::sort(order, [&](uint32_t a, uint32_t b) { return compare(a, b) < 0; });
  Packer distinct;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || compare(order[i - 1], order[i]) != 0) distinct.add(elements.item(order[i]));
  }
  append_array(out, elements.type(), distinct);
  return true;
}

bool write_starts(const expression::Call& call, size_t row, std::string& out) {
  if (call.args[0].is_null(row)) return false;
  const std::string_view text = call.args[0].stored(row);
  Packer starts;
  for (const size_t length : kPrefixLengths) {
    if (length <= text.size()) starts.add(text.substr(0, length));
  }
  append_array(out, TypeId::kBytea, starts);
  return true;
}

ExprPtr fixed_start(const ExprPtr& test) {
  const bool is_pattern = test->function_id() == FunctionId::kLike;
  const auto start_of = [is_pattern](std::string_view prefix) {
    const size_t fixed = std::min(is_pattern ? prefix.find_first_of("%_\\") : prefix.size(), prefix.size());
    return prefix.substr(0, *std::prev(std::ranges::upper_bound(kPrefixLengths, fixed)));
  };
  return call_of("fixed_start", expression::row_kernel<std::string_view, std::string_view>(start_of), TypeId::kBytea,
                 test->args[1]);
}

ExprPtr each_element(NodePtr& rows, const ExprPtr& array, double likely_count, ColumnTable& columns) {
  const ColumnId element = columns.add(array->type.element_type(), "element");
  const double count = rows->estimated_rows * likely_count;
  rows = make_node(Unnest{{{element, array}}}, std::move(rows));
  rows->estimated_rows = count;
  return columns.ref(element);
}

// Each row has a copy for each branch that it could match in, with that branch's number and keys.
void key_by_branch(Node& node, ExprPtr& condition, const std::vector<Branch>& branches, ColumnTable& columns) {
  std::vector<JoinKey> slots;
  const auto slot_of = [&](const JoinKey& key) {
    const auto is_same = [&](const JoinKey& slot) {
      return same_exprs({slot.left, slot.right}, {key.left, key.right});
    };
    return static_cast<size_t>(std::ranges::find_if(slots, is_same) - slots.begin());
  };
  for (const Branch& branch : branches) {
    for (const JoinKey& key : branch.keys) {
      if (slot_of(key) == slots.size()) slots.push_back(key);
    }
  }
  const auto number = [](size_t branch) { return make_constant(Value::integer(static_cast<int32_t>(branch))); };
  const ExprPtr no_number = make_constant(Value::null(TypeId::kInteger));
  std::array<Exprs, 2> made;
  for (const size_t side : {0, 1}) {
    const auto own = [&](const JoinKey& key) { return side == 0 ? key.left : key.right; };
    Expand copies;
    Exprs nulls;
    for (const JoinKey& slot : slots) {
      copies.ids.push_back(columns.add(own(slot)->type, "key"));
      nulls.push_back(make_constant(Value::null(own(slot)->type)));
    }
    copies.ids.push_back(columns.add(TypeId::kInteger, "branch"));
    for (const Branch& branch : branches) {
      Exprs variant = nulls;
      Exprs needed = branch.own[side];
      for (const JoinKey& key : branch.keys) {
        variant[slot_of(key)] = own(key);
        if (!key.null_safe) needed.push_back(expression::make_is_null(own(key), true));
      }
      variant.push_back(
          expression::make_case({expression::make_and(needed), number(copies.variants.size()), no_number}));
      copies.variants.push_back(std::move(variant));
    }
    made[side] = columns.refs(copies.ids);
    NodePtr& rows = node.children[side];
    const double count = rows->estimated_rows * static_cast<double>(branches.size());
    rows = filtered(make_node(std::move(copies), std::move(rows)), {expression::make_is_null(made[side].back(), true)});
    rows->estimated_rows = rows->children[0]->estimated_rows = count;
  }
  Join& join = *node.as<Join>();
  // A pair that several branches hold for counts in the first.
  if (join.type == JoinType::kInner) {
    Exprs first;
    for (size_t i = 0; i < branches.size(); ++i) first.insert(first.end(), {condition->args[i], number(i)});
    first.push_back(no_number);
    condition = make_comparison("=", expression::make_case(first), made[0].back(), neutral_context());
  } else if (std::ranges::none_of(branches, &Branch::has_others)) {
    condition = expression::make_and({});
  }
  std::erase_if(join.conditions, [](const ExprPtr& each) { return each->is_true(); });
  const ExprPtr model = make_comparison(expression::kNotDistinct, made[0].back(), made[1].back(), neutral_context());
  for (size_t i = 0; i < made[0].size(); ++i)
    join.conditions.push_back(expression::with_args(*model, {made[0][i], made[1][i]}));
}

Sides sides_of_conditions(const Node& join) {
  return split_by_side(join, free_columns(Node{Filter{join.as<Join>()->conditions}}));
}

bool has_many_pairs(const Node& join) {
  return std::min(join.children[0]->estimated_rows, join.children[1]->estimated_rows) > kFewRows;
}

}  // namespace

bool can_make_keys(const Node& join) {
  const Sides sides = sides_of_conditions(join);
  return std::ranges::any_of(join.as<Join>()->conditions, [&](const ExprPtr& condition) {
    return is_element_test(condition, sides) ||
           (has_many_pairs(join) && (is_prefix_test(condition, sides) || !branches_of(condition, sides).empty()));
  });
}

void add_made_keys(Node& join, ColumnTable& columns) {
  constexpr double kLikelyElements = 10;
  const Sides sides = sides_of_conditions(join);
  Exprs& conditions = join.as<Join>()->conditions;
  for (ExprPtr& condition : conditions) {
    if (is_element_test(condition, sides)) {
      const ExprPtr& array = condition->args[1];
      const ExprPtr distinct = call_of("distinct_elements", expression::kernel_of_writer(write_distinct_elements),
                                       Type::array_of(array->type.element_type()), array);
      const ExprPtr element =
          each_element(join.children[*side_of_second(condition, sides)], distinct, kLikelyElements, columns);
      condition = make_comparison("=", condition->args[0], element, neutral_context());
      return;
    }
    if (is_prefix_test(condition, sides)) {
      const ExprPtr starts = call_of("starts", expression::kernel_of_writer(write_starts),
                                     Type::array_of(TypeId::kBytea), condition->args[0]);
      const ExprPtr start =
          each_element(join.children[1 - *side_of_second(condition, sides)], starts, kLikelyElements, columns);
      return conditions.push_back(make_comparison("=", start, fixed_start(condition), neutral_context()));
    }
    if (const std::vector<Branch> branches = branches_of(condition, sides); !branches.empty())
      return key_by_branch(join, condition, branches, columns);
  }
}

}  // namespace tenon::planner
