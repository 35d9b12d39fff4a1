#include "exec/joiner/join_layout.h"

#include "expression/evaluate.h"
#include "plan/tree.h"

namespace tenon::exec {
namespace {

using plan::JoinType;

size_t position_in(plan::Exprs& input, const plan::ExprPtr& expr) {
  const auto found =
      std::find_if(input.begin(), input.end(), [&](auto& held) { return expression::same(*held, *expr); });
  const size_t position = found - input.begin();
  if (found == input.end()) input.push_back(expr);
  return position;
}

plan::ColumnIds cached_columns(const plan::Node& reference) {
  const plan::SharedRead& read = *reference.as<plan::SharedRead>();
  const plan::ColumnSet given = plan::to_set(read.shared->plan->output);
  plan::ColumnIds ids;
  for (size_t i = 0; i < read.ids.size(); ++i) {
    if (given.contains(read.shared->columns[i])) ids.push_back(read.ids[i]);
  }
  return ids;
}

void set_join_type(JoinSpec& spec, JoinType type) {
  if (type == JoinType::kLeft || type == JoinType::kFull || type == JoinType::kSingle || type == JoinType::kAnti) {
    spec.sides[0].emit = Emit::kUnmatched;
  }
  if (type == JoinType::kRight || type == JoinType::kFull) spec.sides[1].emit = Emit::kUnmatched;
  if (type == JoinType::kSemi) spec.sides[0].emit = Emit::kMatched;
  if (type == JoinType::kMark) spec.sides[0].emit = Emit::kAll;
  spec.emits_pairs = type != JoinType::kSemi && type != JoinType::kAnti && type != JoinType::kMark;
}

}  // namespace

JoinLayout::JoinLayout(const plan::Node& node, const plan::ColumnTable& columns) {
  const plan::Join& join = *node.as<plan::Join>();
  set_join_type(spec, join.type);
  spec.null_aware = join.null_aware;
  for (const plan::JoinKey& key : join.keys) {
    inputs[0].push_back(key.left);
    inputs[1].push_back(key.right);
    spec.null_safe.push_back(key.null_safe);
  }

  // A Lookup's cache holds the same, whichever join reads it.
  for (const plan::ColumnId id : join.lookup ? cached_columns(*node.children[1]) : plan::ColumnIds())
    position_in(inputs[1], columns.ref(id));

  const plan::ColumnSet left = plan::to_set(node.children[0]->output);
  const auto locate = [&](plan::ColumnId id) -> JoinColumn {
    if (join.type == JoinType::kMark && id == join.mark) return {JoinColumn::kMark, 0};
    const size_t side = left.contains(id) ? 0 : 1;
    return {side, position_in(inputs[side], columns.ref(id))};
  };
  for (const plan::ColumnId id : node.output) spec.output.push_back(locate(id));

  const plan::ExprPtr condition = join.conditions.empty() ? nullptr : expression::make_and(join.conditions);
  plan::ColumnIds read;
  for (const plan::ExprPtr& expr : {condition, join.mark_condition}) {
    if (!expr) continue;
    expression::for_each_column(*expr, [&](const expression::Expr& column) {
      if (std::find(read.begin(), read.end(), column.column) != read.end()) return;
      read.push_back(column.column);
      spec.condition_columns.push_back(locate(column.column));
    });
  }
  spec.condition = expression::with_positions(condition, read);
  spec.mark_condition = expression::with_positions(join.mark_condition, read);

  plan::Exprs& master = inputs[join.master];
  plan::Exprs& detail = inputs[1 - join.master];
  for (const plan::RangeBound& bound : join.bounds) {
    range.bounds.push_back({position_in(master, bound.master), position_in(detail, bound.detail), bound.master_is_lower,
                            bound.master_is_open, bound.detail_is_open});
  }
  if (join.range_group) {
    const std::array<plan::ExprPtr, 2> group{join.range_group->left, join.range_group->right};
    range.group = {position_in(master, group[join.master]), position_in(detail, group[1 - join.master])};
  }
  if (join.likeness) {
    const std::array<plan::ExprPtr, 2> texts{join.likeness->left, join.likeness->right};
    alike = {position_in(master, texts[join.master]), position_in(detail, texts[1 - join.master]),
             join.likeness->least_similarity, join.likeness->most_edits};
  }
  for (size_t side = 0; side < 2; ++side) spec.sides[side].types = expression::types_of(inputs[side]);
}

}  // namespace tenon::exec
