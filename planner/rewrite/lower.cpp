// Operators that are written in terms of others.
//
// An Aggregate with DISTINCT calls becomes two. The first groups by the keys and the calls' arguments, which removes
// the duplicates, and the second aggregates what is left. Where the calls differ in their arguments, an Expand first
// copies each row for each list of arguments, and a tag tells the copies apart. Tag 0 is for the plain calls.
// The lists share the columns of each type, so the plan grows only with their number.
#include <map>
#include <span>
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
  std::vector<size_t> slots;  // for each input, its place among the grouped columns
};

class DistinctSets {
 public:
  explicit DistinctSets(ColumnTable& columns) : columns_(columns) {}

  // Makes the call read the grouped columns, and returns the number of its set.
  size_t adopt(AggregateCall& call) {
    DistinctSet wanted{call.filter ? call.filter : expression::make_and({})};
    const std::vector<ExprPtr*> inputs = inputs_of(call);
    for (const ExprPtr* input : inputs) wanted.inputs.push_back(*input);
    const size_t number = find_or_add(std::move(wanted));
    for (size_t i = 0; i < inputs.size(); ++i) *inputs[i] = columns_.ref(grouped_[sets_[number].slots[i]]);
    return number;
  }

  [[nodiscard]] const std::vector<DistinctSet>& sets() const { return sets_; }
  // The inputs after the first Aggregate.
  [[nodiscard]] const ColumnIds& grouped() const { return grouped_; }

 private:
  size_t find_or_add(DistinctSet wanted) {
    size_t hash = wanted.filter->hash;
    for (const ExprPtr& input : wanted.inputs) hash = hash * 31 + input->hash;
    for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
      const DistinctSet& set = sets_[known->second];
      if (expression::same(*set.filter, *wanted.filter) && same_exprs(set.inputs, wanted.inputs)) return known->second;
    }
    std::map<std::string, size_t> taken;
    for (const ExprPtr& input : wanted.inputs) {
      const std::string type = input->type.name();
      const auto [slot, is_new] = slots_.try_emplace({type, taken[type]++}, grouped_.size());
      if (is_new) grouped_.push_back(columns_.add(input->type, "distinct value"));
      wanted.slots.push_back(slot->second);
    }
    sets_.push_back(std::move(wanted));
    return by_hash_.emplace(hash, sets_.size() - 1)->second;
  }

  ColumnTable& columns_;
  std::vector<DistinctSet> sets_;
  std::unordered_multimap<size_t, size_t> by_hash_;
  ColumnIds grouped_;
  std::map<std::pair<std::string, size_t>, size_t> slots_;  // by type, and by place among a set's inputs of that type
};

// Adds the Expand's columns to the first Aggregate's keys, the tag last.
Expand copy_for_sets(const DistinctSets& distinct, Aggregate& first, ColumnId tag, ColumnTable& columns) {
  Expand copies;
  Exprs nulls;
  ColumnIds keys = distinct.grouped();
  keys.push_back(tag);
  for (const ColumnId key : keys) {
    first.keys.push_back({key, columns.ref(copies.ids.emplace_back(columns.add_like(key)))});
    nulls.push_back(make_constant(Value::null(columns.type(key))));
  }
  copies.variants.emplace_back(nulls).back() = make_constant(Value::integer(0));
  for (const DistinctSet& set : distinct.sets()) {
    const ExprPtr number = make_constant(Value::integer(static_cast<int32_t>(copies.variants.size())));
    Exprs& variant = copies.variants.emplace_back(nulls);
    const auto fill = [&](ExprPtr& place, const ExprPtr& value) {
      place = expression::make_case({set.filter, value, place});
    };
    for (size_t i = 0; i < set.inputs.size(); ++i) fill(variant[set.slots[i]], set.inputs[i]);
    fill(variant.back(), number);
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
  DistinctSets distinct(columns);
  std::vector<AggregateCall> calls = std::move(second.calls);
  second.calls.clear();
  const ColumnId tag = columns.add(TypeId::kInteger, "distinct set");
  for (AggregateCall& call : calls) {
    if (!call.distinct) {
      first.calls.push_back(std::move(call));
      continue;
    }
    const size_t set = distinct.adopt(call);
    call.distinct = false;
    call.filter = tag_is(columns.ref(tag), set + 1);
    second.calls.push_back(std::move(call));
  }

  NodePtr input = std::move(node->children[0]);
  std::vector<Definition> filled;
  const std::vector<DistinctSet>& sets = distinct.sets();
  if (sets.size() == 1 && first.calls.empty() && sets[0].filter->is_true()) {
    for (size_t i = 0; i < sets[0].inputs.size(); ++i) first.keys.push_back({distinct.grouped()[i], sets[0].inputs[i]});
    for (AggregateCall& call : second.calls) call.filter = nullptr;
  } else {
    Expand copies = copy_for_sets(distinct, first, tag, columns);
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
