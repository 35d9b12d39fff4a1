#include "planner/origins.h"

#include "core/deep_thread.h"
#include "plan/rising.h"
#include "planner/ordering.h"
#include "planner/passes.h"

namespace tenon::planner {
namespace {

// The one column that `value` is made of, if a test of the value can be turned into one of the column.
ExprPtr column_behind(const ExprPtr& value) {
  const ExprPtr own = without_widening(value);
  return own->is_column() ? own : rises_with(value);
}

// A Scan may drop only some of the rows that it could. So a group may be left with a part of its rows, or a row without
// its match. Those go in the end, but until then no expression that can fail may see them.
class OriginFinder {
 public:
  struct Way {
    bool is_cached = false;
    bool is_below_risk = false;
  };

  explicit OriginFinder(bool branches) : branches_(branches) {}

  void follow(const Node& node, const ExprPtr& value, Way way) {
    check_stack_depth();
    const ExprPtr column = column_behind(value);
    if (!column) return;
    const ColumnId id = column->column;
    const auto in_terms_of = [&](const std::vector<Definition>& definitions) {
      const auto definition = std::ranges::find(definitions, id, &Definition::id);
      return definition == definitions.end() ? nullptr : substitute(value, {{id, definition->expr}});
    };
    const bool takes_part_groups = !way.is_below_risk || !branches_;
    way.is_below_risk |= may_refuse_rows(node);
    if (const auto* scan = node.as<Scan>()) {
      const size_t position = std::ranges::find(scan->ids, id) - scan->ids.begin();
      if (scan->ordering.empty() && position < scan->ids.size())
        found.push_back({&node, value, id, position, way.is_cached});
    } else if (node.as<Join>() != nullptr) {
      follow_join(node, value, id, way);
    } else if (node.as<Filter>() != nullptr) {
      follow(*node.children[0], value, way);
    } else if (const auto* compute = node.as<Compute>()) {
      const ExprPtr below = in_terms_of(compute->columns);
      follow(*node.children[0], below ? below : value, way);
    } else if (const auto* aggregate = node.as<Aggregate>()) {
      const ExprPtr below = in_terms_of(aggregate->keys);
      if (below && aggregate->seeds.empty() && takes_part_groups)
        follow(*node.children[0], below, {true, way.is_below_risk});
    } else if (const auto* all = node.as<Union>(); all != nullptr && branches_) {
      const size_t position = std::ranges::find(all->ids, id) - all->ids.begin();
      for (size_t child = 0; child < node.children.size(); ++child) {
        const ExprPtr input = expression::make_column(all->inputs[child][position], column->type);
        follow(*node.children[child], substitute(value, {{id, input}}), {true, way.is_below_risk});
      }
    }
  }

  std::vector<ValueOrigin> found;

 private:
  void follow_join(const Node& node, const ExprPtr& value, ColumnId id, Way way) {
    const Join& join = *node.as<Join>();
    const size_t side = side_giving(node, id);
    if (join.type != JoinType::kInner &&
        (join.type == JoinType::kFull || side != (join.type == JoinType::kRight ? 1 : 0)))
      return;
    const bool is_merge = join.algorithm == JoinAlgorithm::kMerge;
    follow(*node.children[side], value, {way.is_cached || side == join.master || is_merge, way.is_below_risk});
    // The master's own keys go to the detail.
    const bool keeps_matches = join.type == JoinType::kInner || join.type == JoinType::kSemi;
    if (!branches_ || side == join.master || !drops_unmatched(join, join.master) ||
        !without_widening(value)->is_column() || (way.is_below_risk && !keeps_matches))
      return;
    for (const JoinKey& key : join.keys) {
      if (expression::same(*without_widening(side == 0 ? key.left : key.right), *without_widening(value)))
        follow(*node.children[1 - side], side == 0 ? key.right : key.left, {true, way.is_below_risk});
    }
  }

  bool branches_;
};

}  // namespace

std::vector<ValueOrigin> find_origins(const Node& node, const ExprPtr& value) {
  OriginFinder finder(true);
  finder.follow(node, value, {});
  return std::move(finder.found);
}

std::optional<ValueOrigin> find_own_origin(const Node& node, const ExprPtr& value) {
  OriginFinder finder(false);
  finder.follow(node, value, {});
  return finder.found.empty() ? std::nullopt : std::optional(finder.found[0]);
}

bool is_scanned_without_nulls(const Node& node, const ExprPtr& value) {
  const std::optional<ValueOrigin> origin = find_own_origin(node, value);
  return origin && std::ranges::any_of(origin->scan->as<Scan>()->conditions, [&](const ExprPtr& condition) {
           return condition->is_call("IS NOT NULL") &&
                  expression::same(*condition->args[0], *column_behind(origin->value));
         });
}

size_t side_giving(const Node& join, ColumnId id) {
  const ColumnIds& left = join.children[0]->output;
  return std::ranges::find(left, id) != left.end() ? 0 : 1;
}

bool drops_unmatched(const Join& join, size_t side) {
  if (join.null_aware || join.mark_condition || join.lookup || join.is_gate || join.type == JoinType::kFull)
    return false;
  return join.type == JoinType::kInner || join.type == JoinType::kSemi ||
         side == (join.type == JoinType::kRight ? 0 : 1);
}

}  // namespace tenon::planner
