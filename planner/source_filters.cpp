// Conditions that a source can apply itself.
#include "planner/passes.h"

namespace tenon::planner {
namespace {

std::optional<connectors::Filter> as_source_filter(const ExprPtr& condition, const Scan& scan) {
  using connectors::Comparison;
  static const std::unordered_map<std::string_view, Comparison> kComparisons{
      {"=", Comparison::kEqual},        {"<>", Comparison::kNotEqual},
      {"<", Comparison::kLess},         {"<=", Comparison::kLessEqual},
      {">", Comparison::kGreater},      {">=", Comparison::kGreaterEqual},
      {"IS NULL", Comparison::kIsNull}, {"IS NOT NULL", Comparison::kIsNotNull}};
  if (!condition->function || !kComparisons.contains(condition->function->name)) return std::nullopt;
  const Exprs& args = condition->args;
  const bool swapped = args.size() == 2 && args[0]->is_constant();
  const ExprPtr& column = args[swapped ? 1 : 0];
  if (!column->is_column()) return std::nullopt;
  Value value;
  if (args.size() == 2) {
    const ExprPtr& constant = args[swapped ? 0 : 1];
    if (!constant->is_constant()) return std::nullopt;
    value = column->type.is_string() ? Value::text(constant->value.string(), column->type) : constant->value;
  }
  const std::string_view name =
      swapped ? expression::mirrored(condition->function->name) : std::string_view(condition->function->name);
  const size_t position = std::find(scan.ids.begin(), scan.ids.end(), column->column) - scan.ids.begin();
  return connectors::Filter{position, kComparisons.at(name), std::move(value)};
}

}  // namespace

void push_into_sources(Node& node) {
  for (const NodePtr& child : node.children) push_into_sources(*child);
  auto* scan = node.as<Scan>();
  if (scan == nullptr) return;
  std::erase_if(scan->conditions, [&](const ExprPtr& condition) {
    const std::optional<connectors::Filter> filter = as_source_filter(condition, *scan);
    const connectors::Support support = filter ? scan->table->support(*filter) : connectors::Support::kNone;
    if (support != connectors::Support::kNone) scan->pushed.push_back(*filter);
    return support == connectors::Support::kExact;
  });
}

}  // namespace tenon::planner
