// Operators that are written in terms of others.
//
// An Aggregate with DISTINCT calls becomes two. The first groups by the keys and the calls' arguments, which removes
// the duplicates, and the second aggregates what is left. Where the calls differ in their arguments, an Expand first
// copies each row for each list of arguments, and a tag tells the copies apart. Tag 0 is for the plain calls.
#include <utility>

#include "planner/passes.h"

namespace tenon::planner {
namespace {

using expression::make_constant;

ExprPtr tag_is(const ExprPtr& tag, size_t number) {
  const ExprPtr constant = make_constant(Value::integer(static_cast<int32_t>(number)));
  return expression::make_comparison("=", tag, constant, expression::neutral_context());
}

std::vector<ExprPtr*> inputs_of(AggregateCall& call) {
  std::vector<ExprPtr*> inputs;
  for (ExprPtr& arg : call.function.args) inputs.push_back(&arg);
  for (SortKey& key : call.order) inputs.push_back(&key.expr);
  return inputs;
}

// The calls that one copy of the rows serves.
struct DistinctSet {
  ExprPtr filter;
  Exprs inputs;
  ColumnIds grouped;  // the inputs after the first Aggregate
};

size_t find_set(std::vector<DistinctSet>& sets, AggregateCall& call, ColumnTable& columns) {
  DistinctSet wanted{call.filter ? call.filter : expression::make_and({})};
  for (const ExprPtr* input : inputs_of(call)) wanted.inputs.push_back(*input);
  for (size_t i = 0; i < sets.size(); ++i) {
    if (expression::same(*sets[i].filter, *wanted.filter) && same_exprs(sets[i].inputs, wanted.inputs)) {
      return i;
    }
  }
  for (const ExprPtr& input : wanted.inputs) wanted.grouped.push_back(columns.add(input->type, "distinct value"));
  sets.push_back(std::move(wanted));
  return sets.size() - 1;
}

// Adds the Expand's columns to the first Aggregate's keys, the tag last.
Expand copy_for_sets(const std::vector<DistinctSet>& sets, Aggregate& first, ColumnId tag, ColumnTable& columns) {
  Expand copies{.variants = std::vector<Exprs>(sets.size() + 1)};
  const auto add_column = [&](ColumnId grouped) {
    first.keys.push_back({grouped, columns.ref(copies.ids.emplace_back(columns.add_like(grouped)))});
    for (Exprs& variant : copies.variants) variant.push_back(make_constant(Value::null(columns.type(grouped))));
  };
  for (size_t set = 0; set < sets.size(); ++set) {
    for (size_t i = 0; i < sets[set].inputs.size(); ++i) {
      add_column(sets[set].grouped[i]);
      ExprPtr& value = copies.variants[set + 1].back();
      value = expression::make_case({sets[set].filter, sets[set].inputs[i], value});
    }
  }
  add_column(tag);
  for (size_t number = 0; number <= sets.size(); ++number) {
    ExprPtr& value = copies.variants[number].back();
    const ExprPtr constant = make_constant(Value::integer(static_cast<int32_t>(number)));
    value = number == 0 ? constant : expression::make_case({sets[number - 1].filter, constant, value});
  }
  return copies;
}

void split_distinct(NodePtr& node, ColumnTable& columns) {
  Aggregate& second = *node->as<Aggregate>();
  Aggregate first;
  for (Definition& key : second.keys) {
    first.keys.push_back({columns.add_like(key.id), key.expr});
    key.expr = columns.ref(first.keys.back().id);
  }
  std::vector<DistinctSet> sets;
  std::vector<AggregateCall> calls = std::move(second.calls);
  second.calls.clear();
  const ColumnId tag = columns.add(TypeId::kInteger, "distinct set");
  for (AggregateCall& call : calls) {
    if (!call.distinct) {
      first.calls.push_back(std::move(call));
      continue;
    }
    const size_t set = find_set(sets, call, columns);
    const std::vector<ExprPtr*> inputs = inputs_of(call);
    for (size_t i = 0; i < inputs.size(); ++i) *inputs[i] = columns.ref(sets[set].grouped[i]);
    call.distinct = false;
    call.filter = tag_is(columns.ref(tag), set + 1);
    second.calls.push_back(std::move(call));
  }

  NodePtr input = std::move(node->children[0]);
  std::vector<Definition> filled;
  if (sets.size() == 1 && first.calls.empty() && sets[0].filter->is_true()) {
    for (size_t i = 0; i < sets[0].inputs.size(); ++i) first.keys.push_back({sets[0].grouped[i], sets[0].inputs[i]});
    for (AggregateCall& call : second.calls) call.filter = nullptr;
  } else {
    Expand copies = copy_for_sets(sets, first, tag, columns);
    if (first.calls.empty()) copies.variants.erase(copies.variants.begin());
    filled = fill_missing_groups(first.calls, columns);
    for (AggregateCall& call : first.calls) {
      const ExprPtr plain = tag_is(first.keys.back().expr, 0);
      call.filter = call.filter ? expression::make_and({plain, call.filter}) : plain;
      const ColumnId result = std::exchange(call.id, columns.add_like(call.id));
      second.calls.push_back(
          {.id = result,
           .function = expression::call_aggregate("any_value", {columns.ref(call.id)}, expression::neutral_context()),
           .filter = tag_is(columns.ref(tag), 0)});
    }
    // A volatile key must be the same in every copy.
    std::vector<Definition> keys;
    for (Definition& key : std::span(first.keys).first(second.keys.size())) {
      keys.push_back({columns.add_like(key.id), key.expr});
      key.expr = columns.ref(keys.back().id);
    }
    input = make_node(std::move(copies), computed(std::move(input), std::move(keys)));
  }
  node->children[0] = make_node(std::move(first), std::move(input));
  node = computed(std::move(node), std::move(filled));
}

void sort_for_window(Node& node, ColumnTable& columns) {
  Window& window = *node.as<Window>();
  std::vector<Definition> computed_once;
  const auto settle = [&](ExprPtr& key) {
    if (key->is_volatile)
      key = columns.ref(computed_once.emplace_back(Definition{columns.add(key->type, "key"), key}).id);
  };
  Sort sort;
  for (ExprPtr& key : window.partition) {
    settle(key);
    sort.keys.push_back({key});
  }
  for (SortKey& key : window.order) {
    settle(key.expr);
    sort.keys.push_back(key);
  }
  if (sort.keys.empty()) return;
  node.children[0] = make_node(std::move(sort), computed(std::move(node.children[0]), std::move(computed_once)));
}

}  // namespace

Value value_of_no_rows(const AggregateCall& call) {
  const std::unique_ptr<expression::Accumulator> empty = call.function.accumulator();
  empty->resize(1);
  return empty->finish(0, 1).value(0);
}

std::vector<Definition> fill_missing_groups(std::vector<AggregateCall>& calls, ColumnTable& columns) {
  std::vector<Definition> filled;
  for (AggregateCall& call : calls) {
    const Value empty = value_of_no_rows(call);
    if (empty.is_null()) continue;
    const ColumnId id = std::exchange(call.id, columns.add_like(call.id));
    filled.push_back({id, expression::make_coalesce({columns.ref(call.id), make_constant(empty)})});
  }
  return filled;
}

void lower(NodePtr& node, ColumnTable& columns) {
  for (NodePtr& child : node->children) lower(child, columns);
  if (node->as<Window>() != nullptr) sort_for_window(*node, columns);
  const auto* aggregate = node->as<Aggregate>();
  if (aggregate != nullptr &&
      std::any_of(aggregate->calls.begin(), aggregate->calls.end(), [](auto& call) { return call.distinct; })) {
    split_distinct(node, columns);
  }
}

}  // namespace tenon::planner
