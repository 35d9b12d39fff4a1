// mode, and percentiles of wide values, would hold every value of a group. Here a Window, which can spill, finds
// the one or two rows that decide the result, and the call is given only those.
#include "expression/aggregates/percentiles.h"
#include "planner/passes.h"

namespace tenon::planner {
namespace {

using expression::make_constant;

ExprPtr call(std::string_view name, const Exprs& args) {
  return expression::call_function(name, args, expression::neutral_context());
}

ExprPtr number(double value) { return make_constant(Value::double_precision(value)); }

class Narrower {
 public:
  Narrower(Node& node, ColumnTable& columns)
      : aggregate_(*node.as<Aggregate>()), input_(node.children[0]), columns_(columns) {
    for (Definition& key : aggregate_.keys) keys_.push_back(key.expr = computed_once(key.expr));
  }

  void narrow(AggregateCall& ordered_set) {
    const ExprPtr& given = ordered_set.order[0].expr;
    const ExprPtr null = make_constant(Value::null(given->type));
    SortKey value{computed_once(ordered_set.filter ? expression::make_case({ordered_set.filter, given, null}) : given),
                  {.descending = ordered_set.order[0].direction.descending}};
    ordered_set.filter =
        ordered_set.function.name == "mode" ? most_frequent(value) : around_fraction(ordered_set, value);
    Exprs& args = ordered_set.function.args;
    args.back() = expression::make_cast(value.expr, args.back()->type, expression::neutral_context());
    ordered_set.order = {value};
  }

 private:
  ExprPtr computed_once(const ExprPtr& expr) {
    if (expr->is_column()) return expr;
    const ColumnId id = columns_.add(expr->type, "value");
    input_ = computed(std::move(input_), {{id, expr}});
    return columns_.ref(id);
  }

  WindowCall row_number() {
    return {
        columns_.add(TypeId::kBigint, "row_number"), WindowFunction::kRowNumber, {"row_number", {}, TypeId::kBigint}};
  }

  WindowCall count_of(const ExprPtr& value) {
    return {.id = columns_.add(TypeId::kBigint, "count"),
            .kind = WindowFunction::kAggregate,
            .function = expression::call_aggregate("count", {value}, expression::neutral_context()),
            .frame = {.end = {FrameBound::Kind::kUnboundedFollowing}}};
  }

  // No other call needs the rows themselves.
  void group_equal_values(SortKey& value, const WindowCall& count) {
    Aggregate counts{.calls = {{count.id, count.function}}};
    const auto regroup = [&](ExprPtr& key) {
      counts.keys.push_back({columns_.add_like(key->column), key});
      return key = columns_.ref(counts.keys.back().id);
    };
    for (size_t i = 0; i < keys_.size(); ++i) aggregate_.keys[i].expr = regroup(keys_[i]);
    regroup(value.expr);
    input_ = make_node(std::move(counts), std::move(input_));
  }

  ExprPtr most_frequent(SortKey& value) {
    const WindowCall count = count_of(value.expr);
    const WindowCall place = row_number();
    if (aggregate_.calls.size() == 1) {
      group_equal_values(value, count);
    } else {
      Exprs same_value = keys_;
      same_value.push_back(value.expr);
      input_ = make_node(Window{same_value, {}, {count}}, std::move(input_));
    }
    input_ =
        make_node(Window{keys_, {{columns_.ref(count.id), {.descending = true}}, value}, {place}}, std::move(input_));
    return call("=", {columns_.ref(place.id), make_constant(Value::bigint(1))});
  }

  // A fraction that is out of range goes to the call as it is, to be refused there.
  ExprPtr around_fraction(AggregateCall& percentile, const SortKey& value) {
    const WindowCall count = count_of(value.expr);
    const WindowCall place = row_number();
    input_ = make_node(Window{keys_, {value}, {count, place}}, std::move(input_));
    ExprPtr& fraction = percentile.function.args[0];
    const ExprPtr valid = expression::make_and({call(">=", {fraction, number(0)}), call("<=", {fraction, number(1)})});
    const ExprPtr row = columns_.ref(place.id);
    const auto if_valid = [&](const ExprPtr& then, const ExprPtr& otherwise) {
      return expression::make_case({valid, then, otherwise});
    };
    const ExprPtr is_first = call("=", {row, number(1)});
    if (percentile.function.name == "percentile_disc") {
      const ExprPtr wanted = call("ceil", {call("*", {fraction, columns_.ref(count.id)})});
      return if_valid(expression::make_case({call("<", {wanted, number(1)}), is_first, call("=", {row, wanted})}),
                      is_first);
    }
    const ExprPtr position = call("*", {fraction, call("-", {columns_.ref(count.id), number(1)})});
    const ExprPtr below = call("floor", {position});
    const ExprPtr distance = call("-", {row, below});
    fraction = if_valid(call("-", {position, below}), fraction);
    return if_valid(expression::make_and({call(">=", {distance, number(1)}), call("<=", {distance, number(2)})}),
                    is_first);
  }

  Aggregate& aggregate_;
  NodePtr& input_;
  ColumnTable& columns_;
  Exprs keys_;
};

}  // namespace

void narrow_ordered_sets(Node& node, ColumnTable& columns) {
  for (const NodePtr& child : node.children) narrow_ordered_sets(*child, columns);
  auto* aggregate = node.as<Aggregate>();
  if (aggregate == nullptr) return;
  std::optional<Narrower> narrower;
  for (AggregateCall& each : aggregate->calls) {
    const std::string& name = each.function.name;
    if (name != "percentile_cont" && name != "percentile_disc" && name != "mode") continue;
    if (name != "mode" && each.function.args[0]->type.is_array()) continue;
    if (expression::selectable_percentiles(each.function)) continue;
    if (!narrower) narrower.emplace(node, columns);
    narrower->narrow(each);
  }
}

}  // namespace tenon::planner
