#include "planner/rewrite/early_groups.h"

#include <utility>

#include "core/deep_thread.h"
#include "planner/conditions.h"
#include "planner/ordering.h"

namespace tenon::planner {
namespace {

using expression::FunctionId;
using expression::make_cast;
using expression::make_constant;
using expression::neutral_context;

struct Unfit {};

// The early Aggregate of one input, as it is put together. It throws Unfit where there can be none.
class EarlyGroups {
 public:
  EarlyGroups(const GroupableInput& input, const GroupingRules& rules, ColumnTable& columns)
      : rules_(rules), columns_(columns), own_(to_set(available_columns(**input.place))), is_padded_(input.is_padded) {}

  // Makes a key of each largest part that can be computed for every row.
  void read_from_keys(ExprPtr& expr) {
    expr = expression::rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (!is_own(part) || (!part->is_column() && (without_widening(part) != part || !is_computable(part))))
        return nullptr;
      // A group would have one sign of zero for both, or one spelling of two that are equal.
      const Type& type = part->type;
      const bool has_twins = type.has_key() || type.id == TypeId::kInterval || !type.is_comparable();
      if (type.is_float() || (has_twins && rules_.runs_in_tenon)) return part->is_column() ? throw Unfit() : nullptr;
      const auto [key, is_new] = key_ids_.try_emplace(part);
      if (is_new) {
        key->second = part->is_column() ? columns_.add_like(part->column) : columns_.add(part->type, "group key");
        early.keys.push_back({key->second, part});
      }
      return columns_.ref(key->second);
    });
  }

  // Gives what `call` did, from calls that it adds to `last`.
  ExprPtr split(AggregateCall call, std::vector<AggregateCall>& last) {
    const FunctionId id = call.function.id;
    const Type result = call.function.result;
    const bool adds = id == FunctionId::kSum || id == FunctionId::kAverage;
    if (!call.order.empty() || !(adds || id == FunctionId::kCount || ignores_repeats(call)) ||
        (adds && result.id == TypeId::kReal))
      throw Unfit();
    ExprPtr arg = call.function.args.empty() ? nullptr : call.function.args[0];
    const bool is_early = !call.distinct && (arg ? is_own(arg) && is_computable(arg) : !is_padded_);
    ExprPtr early_filter;
    if (is_early && call.filter && is_own(call.filter) && rules_.is_sure(call.filter)) early_filter.swap(call.filter);
    if (call.filter) read_from_keys(call.filter);
    if (const ExprPtr totals = id == FunctionId::kSum && !call.distinct && !is_early ? chosen_totals(arg) : nullptr)
      return make_cast(columns_.ref(last.emplace_back(call_of("sum", {summable(totals)}, call.filter)).id), result,
                       neutral_context());
    if (!is_early) std::ranges::for_each(call.function.args, [&](ExprPtr& each) { read_from_keys(each); });
    const auto finish = [&](std::string_view name, const ExprPtr& value) {
      last.push_back(call_of(name, {name == "sum" ? summable(value) : value}, call.filter));
      return columns_.ref(last.back().id);
    };
    if (ignores_repeats(call)) {
      if (is_early) return finish(call.function.name, add_early(call.function.name, {arg}, early_filter));
      call.id = columns_.add_like(call.id);
      return columns_.ref(last.emplace_back(std::move(call)).id);
    }
    const Exprs& args = call.function.args;
    const auto count = [&] {
      return finish("sum", is_early ? add_early("count", args, early_filter) : rows_where_present(args));
    };
    if (!adds)
      return expression::make_coalesce(
          {make_cast(count(), result, neutral_context()), make_constant(Value::bigint(0))});
    const ExprPtr total = finish("sum", is_early ? add_early("sum", args, early_filter) : times_rows(args[0]));
    if (id == FunctionId::kSum) return make_cast(total, result, neutral_context());
    ExprPtr mean = expression::call_function("/", {total, count()}, neutral_context());
    if (mean->type != result) throw Unfit();
    return mean;
  }

  Aggregate early;

 private:
  [[nodiscard]] bool is_own(const ExprPtr& expr) const { return reads_any(expr, own_) && reads_only(expr, own_); }

  [[nodiscard]] bool is_computable(const ExprPtr& expr) const {
    return (!is_padded_ || is_null_with(expr, own_)) && rules_.is_sure(expr);
  }

  AggregateCall call_of(std::string_view name, const Exprs& args, const ExprPtr& filter) {
    expression::BoundAggregate function = expression::call_aggregate(name, args, neutral_context());
    return {columns_.add(function.result, std::string(name)), std::move(function), false, filter};
  }

  ExprPtr add_early(std::string_view name, const Exprs& args, const ExprPtr& filter) {
    AggregateCall call = call_of(name, args, filter);
    const auto known = std::ranges::find_if(early.calls, [&](const AggregateCall& other) {
      return other.function.id == call.function.id && same_exprs(other.function.args, call.function.args) &&
             same_exprs({other.filter}, {filter});
    });
    return columns_.ref(known != early.calls.end() ? known->id : early.calls.emplace_back(std::move(call)).id);
  }

  // Totals of totals have no more digits than the totals may have, so the quick sum of a fixed scale has room for them.
  [[nodiscard]] ExprPtr summable(const ExprPtr& total) const {
    constexpr int kSummedDigits = 26;
    const Type& type = total->type;
    const bool is_wide = type.id == TypeId::kNumeric && type.precision > kSummedDigits && type.scale <= kSummedDigits;
    return is_wide && rules_.runs_in_tenon ? expression::make_retyped(total, Type::numeric(kSummedDigits, type.scale))
                                           : total;
  }

  // For a sum of a CASE that chooses among this input's values, zero and NULL: the same choice among their totals.
  ExprPtr chosen_totals(const ExprPtr& choice) {
    if (choice->kind != expression::Kind::kCase || choice->type.id == TypeId::kInterval) return nullptr;
    Exprs parts = choice->args;
    const auto is_result = [&](size_t i) { return i % 2 == 1 || i + 1 == parts.size(); };
    for (size_t i = 0; i < parts.size(); ++i) {
      const ExprPtr& part = parts[i];
      const bool adds_nothing =
          part->is_constant() &&
          (part->value.is_null() || to_text(part->value).find_first_not_of("0.") == std::string::npos);
      if (is_result(i) && !adds_nothing && !(is_own(part) && is_computable(part))) return nullptr;
    }
    const Type total = expression::call_aggregate("sum", {choice}, neutral_context()).result;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!is_result(i)) {
        read_from_keys(parts[i]);
      } else {
        parts[i] = make_cast(parts[i]->is_constant() ? parts[i] : add_early("sum", {parts[i]}, nullptr), total,
                             neutral_context());
      }
    }
    return expression::make_case(parts);
  }

  ExprPtr rows_in_group() {
    const ExprPtr rows = add_early("count", {}, nullptr);
    return is_padded_ ? expression::make_coalesce({rows, make_constant(Value::bigint(1))}) : rows;
  }

  ExprPtr rows_where_present(const Exprs& args) {
    if (args.empty()) return rows_in_group();
    return expression::make_case(
        {expression::make_is_null(args[0], true), rows_in_group(), make_constant(Value::bigint(0))});
  }

  // In the type of the sum, which has the room.
  ExprPtr times_rows(const ExprPtr& value) {
    const Type wide = value->type.is_float()    ? TypeId::kDouble
                      : value->type.is_number() ? Type::widest_numeric(value->type.scale)
                                                : value->type;
    return expression::call_function("*", {make_cast(value, wide, neutral_context()), rows_in_group()},
                                     neutral_context());
  }

  const GroupingRules& rules_;
  ColumnTable& columns_;
  ColumnSet own_;
  bool is_padded_;
  std::unordered_map<ExprPtr, ColumnId, expression::ExprHash, expression::ExprEqual> key_ids_;
};

void visit_groupable(NodePtr& node, GroupableInput& way, const std::function<bool(const GroupableInput&)>& visit) {
  check_stack_depth();
  way.place = &node;
  const auto* join = node->as<Join>();
  const bool is_plain =
      node->as<Filter>() != nullptr || node->as<Compute>() != nullptr || node->as<Expand>() != nullptr;
  if (!visit(way) || !(is_plain || (join != nullptr && !join->lookup)) || has_volatile_expr(*node)) return;
  const bool was_padded = way.is_padded;
  way.path.push_back(node.get());
  for (size_t side = 0; side < node->children.size(); ++side) {
    const JoinType type = join != nullptr ? join->type : JoinType::kInner;
    if (!passes_columns(*node, side) || (side == 1 && type == JoinType::kSingle)) continue;
    way.is_padded = was_padded || type == JoinType::kFull || type == (side == 0 ? JoinType::kRight : JoinType::kLeft);
    visit_groupable(node->children[side], way, visit);
  }
  way.path.pop_back();
  way.is_padded = was_padded;
}

// What is computed only to be added up must not become a key.
void inline_columns(Node& top, const Compute& compute) {
  constexpr size_t kLargestInlined = 1000;
  Substitution definitions;
  for (const Definition& column : compute.columns) definitions[column.id] = column.expr;
  change_each_expr(top, [&](ExprPtr& expr) {
    expr = substitute(expr, definitions);
    if (expr->node_count > kLargestInlined) throw Unfit();
  });
}

}  // namespace

bool ignores_repeats(const AggregateCall& call) {
  const FunctionId id = call.function.id;
  return call.distinct || (id >= FunctionId::kMin && id <= FunctionId::kBoolOr);
}

void for_each_groupable(NodePtr& top, const std::function<bool(const GroupableInput&)>& visit) {
  GroupableInput way;
  visit_groupable(top, way, visit);
}

std::optional<EarlyGrouping> EarlyGrouping::plan(const Node& top, GroupableInput input, const GroupingRules& rules,
                                                 ColumnTable& columns) {
  if (has_volatile_expr(top)) return std::nullopt;
  EarlyGrouping grouping;
  EarlyGroups groups(input, rules, columns);
  const auto read_from_keys = [&](ExprPtr& expr) { groups.read_from_keys(expr); };
  Node last{top.op};
  try {
    bool is_leading = true;
    for (const Node* step : input.path) {
      is_leading &= step->as<Compute>() != nullptr;
      Node changed{is_leading ? Compute{} : step->op};
      is_leading ? inline_columns(last, *step->as<Compute>()) : change_each_expr(changed, read_from_keys);
      grouping.path_.push_back(std::move(changed.op));
    }
    if (auto* aggregate = last.as<Aggregate>()) {
      for (Definition& key : aggregate->keys) read_from_keys(key.expr);
      for (const AggregateCall& call : std::exchange(aggregate->calls, {}))
        grouping.results_.push_back({call.id, groups.split(call, aggregate->calls)});
    } else {
      change_each_expr(last, read_from_keys);
    }
  } catch (const Unfit&) {
    return std::nullopt;
  }
  // Without keys there would be a group even of no rows.
  if (groups.early.keys.empty()) return std::nullopt;
  grouping.input_ = std::move(input);
  grouping.early_ = std::move(groups.early);
  grouping.top_ = std::move(last.op);
  return grouping;
}

void EarlyGrouping::apply(NodePtr& top) && {
  for (size_t i = 0; i < path_.size(); ++i) input_.path[i]->op = std::move(path_[i]);
  *input_.place = make_node(std::move(early_), std::move(*input_.place));
  top->op = std::move(top_);
  top = computed(std::move(top), std::move(results_));
}

}  // namespace tenon::planner
