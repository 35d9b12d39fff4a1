#include "core/deep_thread.h"
#include "planner/passes.h"

namespace tenon::planner {
namespace {

using expression::FunctionId;

std::optional<Value> recorded_answer(const AggregateCall& call, const Scan& scan) {
  const auto rows = static_cast<int64_t>(scan.table->describe().estimated_rows);
  const FunctionId id = call.function.id;
  if (call.filter || call.distinct || (id != FunctionId::kCount && id != FunctionId::kMin && id != FunctionId::kMax))
    return std::nullopt;
  if (call.function.args.empty()) return Value::bigint(rows);
  const ExprPtr& arg = call.function.args[0];
  if (!arg->is_column()) return std::nullopt;
  const connectors::ColumnSummary summary =
      scan.table->summary(std::ranges::find(scan.ids, arg->column) - scan.ids.begin());
  if (!summary.is_exact || !summary.nulls) return std::nullopt;
  if (id == FunctionId::kCount) return Value::bigint(rows - static_cast<int64_t>(*summary.nulls));
  return (id == FunctionId::kMin ? summary.least : summary.greatest).value_or(Value::null(call.function.result));
}

// A column that has no NULL need not be read to be counted.
void count_rows_instead(AggregateCall& call, const Scan& scan) {
  const Exprs& args = call.function.args;
  if (call.function.id != FunctionId::kCount || args.empty() || !args[0]->is_column() || !call.order.empty()) return;
  if (scan.table->summary(std::ranges::find(scan.ids, args[0]->column) - scan.ids.begin()).nulls == 0)
    call.function = expression::call_aggregate("count", {}, expression::neutral_context());
}

}  // namespace

void answer_from_records(NodePtr& node) {
  // A smaller table is read at once, and any damage in it then shows.
  constexpr double kLeastRows = 4 * kBatchRows;
  check_stack_depth();
  for (NodePtr& child : node->children) answer_from_records(child);
  auto* aggregate = node->as<Aggregate>();
  const Scan* scan = aggregate != nullptr ? node->children[0]->as<Scan>() : nullptr;
  if (scan == nullptr || !scan->table->describe().has_exact_rows || scan->table->describe().estimated_rows < kLeastRows)
    return;
  for (AggregateCall& call : aggregate->calls) count_rows_instead(call, *scan);
  if (!aggregate->keys.empty() || !scan->conditions.empty()) return;
  Values answers{.rows = {{}}};
  for (const AggregateCall& call : aggregate->calls) {
    const std::optional<Value> answer = recorded_answer(call, *scan);
    if (!answer) return;
    answers.ids.push_back(call.id);
    answers.rows[0].push_back(expression::make_constant(*answer));
  }
  std::vector<RelationId> relations = std::move(node->children[0]->relations);
  node = make_node(std::move(answers));
  node->relations = std::move(relations);
}

}  // namespace tenon::planner
