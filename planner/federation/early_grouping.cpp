// The rows are grouped by all that the operators above them read, apart from what is only added up. Each group then
// stands for its rows in those operators, and the last Aggregate adds up the groups' totals and counts.
#include "planner/federation/early_grouping.h"

#include <utility>

#include "core/deep_thread.h"
#include "planner/conditions.h"
#include "planner/ordering.h"

namespace tenon::planner::federation {
namespace {

using expression::make_cast;
using expression::make_constant;
using expression::neutral_context;

// A database groups a row more slowly than it sends one, once the groups are many.
constexpr double kLeastRowsInGroup = 8;

// A subtree that its server could send as it is, and the way down to it.
struct Source {
  NodePtr* place = nullptr;
  std::vector<Node*> path;
  bool is_padded = false;  // an outer join may give NULLs in place of its columns
};

bool ignores_repeats(const AggregateCall& call) {
  const FunctionId id = call.function.id;
  return call.distinct || (id >= FunctionId::kMin && id <= FunctionId::kBoolOr);
}

// The early Aggregate of one Source, as it is put together.
class EarlyGroups {
 public:
  EarlyGroups(const Source& source, const Block& block, ColumnTable& columns)
      : block_(block), columns_(columns), own_(to_set((*source.place)->output)), is_padded_(source.is_padded) {}

  // Makes a key of each largest part that the server can compute for every row.
  void read_from_keys(ExprPtr& expr) {
    expr = expression::rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (!is_own(part) || (!part->is_column() && (without_widening(part) != part || !is_computable(part))))
        return nullptr;
      // A group would have one sign of zero for both.
      if (part->type.is_float()) return part->is_column() ? throw NoForm("") : nullptr;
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
      throw NoForm("");
    ExprPtr arg = call.function.args.empty() ? nullptr : call.function.args[0];
    const bool is_early = !call.distinct && (arg ? is_own(arg) && is_computable(arg) : !is_padded_);
    ExprPtr early_filter;
    if (is_early && call.filter && is_own(call.filter) && is_sure(call.filter)) early_filter.swap(call.filter);
    if (call.filter) read_from_keys(call.filter);
    if (!is_early) std::ranges::for_each(call.function.args, [&](ExprPtr& each) { read_from_keys(each); });
    const auto finish = [&](std::string_view name, const ExprPtr& value) {
      last.push_back(call_of(name, {value}, call.filter));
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
    if (mean->type != result) throw NoForm("");
    return mean;
  }

  Aggregate early;

 private:
  [[nodiscard]] bool is_own(const ExprPtr& expr) const { return reads_any(expr, own_) && reads_only(expr, own_); }

  // The server will also try it on rows that a join then drops.
  [[nodiscard]] bool is_sure(const ExprPtr& expr) const {
    try {
      return !block_.writer().term(expr).can_fail;
    } catch (const NoForm&) {
      return false;
    }
  }

  [[nodiscard]] bool is_computable(const ExprPtr& expr) const {
    return (!is_padded_ || is_null_with(expr, own_)) && is_sure(expr);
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

  const Block& block_;
  ColumnTable& columns_;
  ColumnSet own_;
  bool is_padded_;
  std::unordered_map<ExprPtr, ColumnId, expression::ExprHash, expression::ExprEqual> key_ids_;
};

class Grouper {
 public:
  Grouper(ColumnTable& columns, const Sender& sender, Statistics& statistics)
      : columns_(columns), sender_(sender), statistics_(statistics) {}

  void visit(NodePtr& node) {
    check_stack_depth();
    if (sender_.block_of(*node) != nullptr) return;
    for (NodePtr& child : node->children) visit(child);
    try {
      if (node->as<Aggregate>() != nullptr) group_below_aggregate(node);
      if (node->as<Join>() != nullptr && !passes_columns(*node, 1) && !node->as<Join>()->lookup) drop_repeats(*node);
    } catch (const NoForm&) {
      // The rows travel as they are.
    }
  }

  bool has_changed = false;

 private:
  static bool has_volatile_part(const Node& node) {
    bool found = false;
    for_each_expr(node, [&](const ExprPtr& expr) { found |= expr->is_volatile; });
    return found;
  }

  [[nodiscard]] const Block* whole_block(const Node& node) const {
    const Block* block = sender_.block_of(node);
    return block != nullptr && block->deferred.empty() && block->inputs.server && node.as<SharedRead>() == nullptr
               ? block
               : nullptr;
  }

  // The largest that lies only under operators which treat equal rows alike.
  void find_source(NodePtr& node, Source& way, Source& best) const {
    check_stack_depth();
    if (whole_block(*node) != nullptr) {
      if (best.place == nullptr || node->estimated_rows > (*best.place)->estimated_rows)
        best = {&node, way.path, way.is_padded};
      return;
    }
    const auto* join = node->as<Join>();
    const bool is_plain =
        node->as<Filter>() != nullptr || node->as<Compute>() != nullptr || node->as<Expand>() != nullptr;
    if (!(is_plain || (join != nullptr && !join->lookup)) || has_volatile_part(*node)) return;
    const bool was_padded = way.is_padded;
    way.path.push_back(node.get());
    for (size_t side = 0; side < node->children.size(); ++side) {
      const JoinType type = join != nullptr ? join->type : JoinType::kInner;
      if (!passes_columns(*node, side) || (side == 1 && type == JoinType::kSingle)) continue;
      way.is_padded = was_padded || type == JoinType::kFull || type == (side == 0 ? JoinType::kRight : JoinType::kLeft);
      find_source(node->children[side], way, best);
    }
    way.path.pop_back();
    way.is_padded = was_padded;
  }

  // Throws unless the server can group so, and that pays. Without keys there would be a group even of no rows.
  void check_grouping(const Node& rows, const Aggregate& early) {
    if (early.keys.empty() ||
        kLeastRowsInGroup * statistics_.likely_groups(early.keys, rows.estimated_rows) > rows.estimated_rows)
      throw NoForm("");
    LocalReasons untold;
    Block block = *whole_block(rows);
    BlockBuilder(columns_, untold).add(block, early);
  }

  void insert(NodePtr& place, Aggregate early) {
    place = make_node(std::move(early), std::move(place));
    has_changed = true;
  }

  void group_below_aggregate(NodePtr& node) {
    Source way;
    Source source;
    find_source(node->children[0], way, source);
    if (source.place == nullptr || has_volatile_part(*node)) return;
    Node last{node->op};
    // What is computed only to be added up must not become a key.
    constexpr size_t kLargestInlined = 1000;
    size_t inlined = 0;
    for (; inlined < source.path.size() && source.path[inlined]->as<Compute>() != nullptr; ++inlined) {
      Substitution definitions;
      for (const Definition& column : source.path[inlined]->as<Compute>()->columns)
        definitions[column.id] = column.expr;
      change_each_expr(last, [&](ExprPtr& expr) {
        expr = substitute(expr, definitions);
        if (expr->node_count > kLargestInlined) throw NoForm("");
      });
    }
    EarlyGroups groups(source, *whole_block(**source.place), columns_);
    std::vector<Node> path;
    for (const Node* step : std::span(source.path).subspan(inlined))
      change_each_expr(path.emplace_back(Node{step->op}), [&](ExprPtr& expr) { groups.read_from_keys(expr); });
    Aggregate& aggregate = *last.as<Aggregate>();
    for (Definition& key : aggregate.keys) groups.read_from_keys(key.expr);
    std::vector<Definition> results;
    for (const AggregateCall& call : std::exchange(aggregate.calls, {}))
      results.push_back({call.id, groups.split(call, aggregate.calls)});
    check_grouping(**source.place, groups.early);

    for (size_t i = 0; i < source.path.size(); ++i)
      source.path[i]->op = i < inlined ? Compute{} : std::move(path[i - inlined].op);
    insert(*source.place, std::move(groups.early));
    node->op = std::move(last.op);
    node = computed(std::move(node), std::move(results));
  }

  // A semi, anti or mark join needs each of its right rows only once.
  void drop_repeats(Node& join) {
    NodePtr& rows = join.children[1];
    if (whole_block(*rows) == nullptr || has_volatile_part(join)) return;
    EarlyGroups groups({&rows}, *whole_block(*rows), columns_);
    Node changed{join.op};
    change_each_expr(changed, [&](ExprPtr& expr) { groups.read_from_keys(expr); });
    check_grouping(*rows, groups.early);
    join.op = std::move(changed.op);
    insert(rows, std::move(groups.early));
  }

  ColumnTable& columns_;
  const Sender& sender_;
  Statistics& statistics_;
};

}  // namespace

bool group_early(Plan& plan, const Sender& sender, Statistics& statistics) {
  Grouper grouper(plan.columns, sender, statistics);
  for_each_root(plan, [&](NodePtr& root) { grouper.visit(root); });
  return grouper.has_changed;
}

}  // namespace tenon::planner::federation
