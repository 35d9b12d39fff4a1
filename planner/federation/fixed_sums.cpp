#include "planner/federation/fixed_sums.h"

#include "core/deep_thread.h"
#include "expression/numeric/fixed_form.h"
#include "planner/passes.h"

namespace tenon::planner::federation {
namespace {

// `AnyCall` is an AggregateCall or a WindowCall. Gives the definitions of the columns whose calls it has replaced.
template <typename AnyCall>
std::vector<Definition> split_calls(std::vector<AnyCall>& calls, ColumnTable& columns) {
  using expression::FunctionId;
  const expression::ContextPtr& context = expression::neutral_context();
  std::vector<Definition> results;
  for (AnyCall& call : std::exchange(calls, {})) {
    const expression::BoundAggregate& function = call.function;
    const bool adds = function.id == FunctionId::kSum || function.id == FunctionId::kAverage;
    const std::optional<expression::FixedForm> form =
        adds && function.result.id == TypeId::kPlainNumeric ? expression::fixed_form(function.args[0]) : std::nullopt;
    if (!form) {
      calls.push_back(std::move(call));
      continue;
    }
    const auto add = [&](std::string_view name, const ExprPtr& arg) {
      AnyCall& part = calls.emplace_back(call);
      part.function = expression::call_aggregate(name, {arg}, context);
      return columns.ref(part.id = columns.add(part.function.result, std::string(name)));
    };
    ExprPtr total = expression::make_cast(add("sum", form->value), TypeId::kPlainNumeric, context);
    // A sum has the largest scale of its values.
    if (form->value != function.args[0]) {
      const ExprPtr scale = expression::make_case({expression::make_is_null(form->value, true), form->scale,
                                                   expression::make_constant(Value::null(TypeId::kInteger))});
      total = expression::call_function("round", {total, add("max", scale)}, context);
    }
    if (function.id == FunctionId::kAverage)
      total = expression::call_function("/", {total, add("count", form->value)}, context);
    results.push_back({call.id, expression::make_cast(total, function.result, context)});
  }
  return results;
}

}  // namespace

void use_fixed_sums(NodePtr& node, ColumnTable& columns) {
  check_stack_depth();
  for (NodePtr& child : node->children) use_fixed_sums(child, columns);
  std::vector<Definition> results;
  if (auto* aggregate = node->as<Aggregate>()) results = split_calls(aggregate->calls, columns);
  if (auto* window = node->as<Window>()) results = split_calls(window->calls, columns);
  node = computed(std::move(node), std::move(results));
}

}  // namespace tenon::planner::federation
