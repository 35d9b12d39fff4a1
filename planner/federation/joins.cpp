#include <fmt/format.h>

#include "planner/federation/operators.h"
#include "planner/passes.h"

namespace tenon::planner::federation {
namespace {

ColumnSet columns_of(const Block& block) {
  ColumnSet ids;
  for (const auto& [id, term] : block.terms) ids.insert(id);
  return ids;
}

std::string exists_in(Block rows, const std::vector<std::string>& conditions) {
  rows.where.insert(rows.where.end(), conditions.begin(), conditions.end());
  return fmt::format("EXISTS ({})", rows.select({"1"}));
}

// The quickest semi-join, which is NULL where SQL's IN is. Nothing unless `condition` is a plain key.
std::optional<std::string> is_among(const ExprPtr& condition, const Block& left, const Block& right) {
  const std::optional<JoinKey> key = as_key(condition, columns_of(left), columns_of(right));
  if (!key || key->null_safe) return std::nullopt;
  const auto write = [](const Block& side, const ExprPtr& value) {
    return side.writer().equality_key(side.writer().sortable(value).key, value->type);
  };
  return fmt::format("({} IN ({}))", write(left, key->left), right.select({write(right, key->right)}));
}

// It sees only the tests that decorrelation leaves behind.
bool is_never_null(const Node& node, const ExprPtr& value) {
  if (!value->is_column()) return false;
  const auto is_tested_in = [&](const Exprs& conditions) {
    return std::ranges::any_of(conditions, [&](const ExprPtr& test) {
      return test->function_id() == FunctionId::kIsNotNull && test->args[0]->is_column() &&
             test->args[0]->column == value->column;
    });
  };
  const auto below = [&](const std::vector<Definition>& definitions) {
    const auto found = std::ranges::find(definitions, value->column, &Definition::id);
    return is_never_null(*node.children[0], found == definitions.end() ? value : found->expr);
  };
  if (const auto* scan = node.as<Scan>()) return is_tested_in(scan->conditions);
  if (const auto* filter = node.as<Filter>()) return is_tested_in(filter->conditions) || below({});
  if (const auto* compute = node.as<Compute>()) return below(compute->columns);
  if (const auto* join = node.as<Join>(); join != nullptr && join->type == JoinType::kInner)
    return std::ranges::any_of(node.children, [&](const NodePtr& side) { return is_never_null(*side, value); });
  const auto* aggregate = node.as<Aggregate>();
  return aggregate != nullptr && aggregate->seeds.empty() && below(aggregate->keys);
}

// A server has statistics, indexes and dynamic filters only for a plain key.
ExprPtr without_needless_null_match(const ExprPtr& condition, const Node& join) {
  if (condition->function_id() != FunctionId::kNotDistinct) return condition;
  for (const NodePtr& side : join.children) {
    if (is_never_null(*side, condition->args[0]) || is_never_null(*side, condition->args[1])) {
      const ExprPtr model =
          expression::make_comparison("=", condition->args[0], condition->args[1], expression::neutral_context());
      return expression::with_args(*model, condition->args);
    }
  }
  return condition;
}

std::string mark_of(const Join& join, const Block& left, const Block& right, std::vector<std::string> conditions) {
  if (!join.mark_condition) return exists_in(right, conditions);
  if (std::optional<std::string> sql = conditions.empty() ? is_among(join.mark_condition, left, right) : std::nullopt)
    return *std::move(sql);
  if (!right.inputs.is_repeatable) throw NoForm("ANY or ALL on a subquery that could answer otherwise a second time");
  Terms both = left.terms;
  both.insert(right.terms.begin(), right.terms.end());
  const std::string test = ExpressionWriter(*left.site, both).value(join.mark_condition);
  conditions.push_back(test);
  const std::string some_true = exists_in(right, conditions);
  conditions.back() += " IS NULL";
  return fmt::format("CASE WHEN {} THEN true WHEN {} THEN NULL ELSE false END", some_true,
                     exists_in(right, conditions));
}

std::string operand(const Block& side) { return side.is_join ? "(" + side.from + ")" : side.from; }

}  // namespace

struct BlockBuilder::JoinConditions {
  std::vector<std::string> sent;
  Exprs local;  // only of an inner join
};

BlockBuilder::JoinConditions BlockBuilder::write_conditions(const Join& join, const Block& left, const Block& right) {
  if (join.is_gate) throw NoForm("a subquery that must not run unless a row reaches it");
  const std::array sides{columns_of(left), columns_of(right)};
  const bool lacks_guards = left.has_deferred_filter() || right.has_deferred_filter();
  Terms both = left.terms;
  both.insert(right.terms.begin(), right.terms.end());
  JoinConditions conditions;
  std::vector<std::string> risky;
  bool has_key = false;
  for (const ExprPtr& condition : join.conditions) {
    if (condition->is_volatile) throw NoForm("a volatile function");
    try {
      ExpressionWriter writer(*left.site, both);
      const bool is_null_safe = condition->function_id() == FunctionId::kNotDistinct && left.dialect().hashes_joins;
      std::string sql = is_null_safe ? writer.null_safe_key(condition) : writer.condition(condition, may_show_range_);
      if (writer.can_fail() && (lacks_guards || !conditions.local.empty())) throw NoForm("");
      // A key is computed for every row here too.
      const bool is_key = as_key(condition, sides[0], sides[1]).has_value();
      (writer.can_fail() && !is_key ? risky : conditions.sent).push_back(std::move(sql));
      has_key |= is_key;
    } catch (const NoForm& refusal) {
      if (join.type != JoinType::kInner) throw;
      reasons_.add(left.dialect(), refusal);
      conditions.local.push_back(condition);
    }
  }
  // Every pair of rows would come back.
  if (!conditions.local.empty() && !has_key) throw NoForm("");
  for (const std::string& sql : risky) conditions.sent.push_back(guarded(conditions.sent, sql));
  return conditions;
}

// A server finds a scalar subquery's value first, and then plans as it does for a constant.
Block BlockBuilder::compare_with_scalars(const Exprs& conditions, Block rows, Block total) {
  require_nothing_deferred(total);
  if (total.stage > Block::Stage::kComputed) total.nest();
  rows.make_room(Block::Stage::kComputed);
  const ColumnSet own = columns_of(total);
  const auto as_subquery = [&](const ExprPtr& part) -> ExprPtr {
    if (part->is_volatile || !reads_any(part, own) || !reads_only(part, own)) return nullptr;
    const ColumnId id = columns_.add(part->type, "subquery");
    rows.terms[id] = term_of(*rows.site, fmt::format("({})", total.select({total.writer().value(part)})), part->type);
    return columns_.ref(id);
  };
  Exprs written;
  for (const ExprPtr& condition : conditions) written.push_back(expression::rewrite(condition, as_subquery));
  rows.inputs.add(total.inputs);
  add_conditions(rows, written);
  rows.inputs.has_join = true;
  return rows;
}

Block BlockBuilder::join(const Node& node, Block left, Block right) {
  Join op = *node.as<Join>();
  for (ExprPtr& condition : op.conditions) condition = without_needless_null_match(condition, node);
  if (op.lookup) throw NoForm("a Lookup");
  const Dialect& dialect = left.dialect();
  for (size_t side = 0; side < 2 && op.type == JoinType::kInner && !dialect.has_scalar_joins; ++side) {
    const ColumnSet given = to_set(node.children[side]->output);
    if (is_total(*node.children[side]) &&
        std::ranges::none_of(node.output, [&](auto id) { return given.contains(id); }))
      return compare_with_scalars(op.conditions, std::move(side == 0 ? right : left),
                                  std::move(side == 0 ? left : right));
  }
  if (op.type == JoinType::kFull && !dialect.has_full_joins) throw NoForm("FULL JOIN");
  const bool pads_left = op.type == JoinType::kRight || op.type == JoinType::kFull;
  const bool pads_right = op.type != JoinType::kInner && op.type != JoinType::kRight;
  for (const auto& [side, is_padded] : {std::pair(&left, pads_left), {&right, pads_right}}) {
    if (is_padded) require_nothing_deferred(*side);
    side->order.clear();
    side->make_room(Block::Stage::kRows);
    if (is_padded && !side->where.empty()) side->nest();
    for (auto& [id, term] : side->terms) term.column.nullable |= is_padded;
  }
  JoinConditions conditions = write_conditions(op, left, right);
  left.inputs.add(right.inputs);
  left.inputs.has_join = true;
  left.inputs.stages += 1;
  if (op.type == JoinType::kMark) {
    left.terms[op.mark] = term_of(*left.site, mark_of(op, left, right, conditions.sent), TypeId::kBoolean);
    left.inputs.stages += op.mark_condition ? right.inputs.stages + 3 : 1;
    left.nest();
    return left;
  }
  if (op.type == JoinType::kSemi || op.type == JoinType::kAnti) {
    const bool is_semi = op.type == JoinType::kSemi;
    const auto among = is_semi && op.conditions.size() == 1 ? is_among(op.conditions[0], left, right) : std::nullopt;
    left.where.push_back(among ? *among : (is_semi ? "" : "NOT ") + exists_in(right, conditions.sent));
    left.stage = Block::Stage::kComputed;  // the server would test it after a later join
    ++left.inputs.stages;
    return left;
  }
  const bool turns = dialect.builds_right_side ? node.children[0]->estimated_rows < node.children[1]->estimated_rows
                                               : op.type == JoinType::kRight;
  const char* kind = pads_left == pads_right ? (pads_left ? "FULL " : "") : (pads_right != turns ? "LEFT " : "RIGHT ");
  const std::string sides =
      fmt::format("{} {}JOIN {}", (turns ? right : left).from,
                  conditions.sent.empty() && *kind == '\0' ? "CROSS " : kind, operand(turns ? left : right));
  if (conditions.sent.empty() && *kind != '\0') conditions.sent.emplace_back("true");
  left.from = conditions.sent.empty() ? sides : fmt::format("{} ON {}", sides, fmt::join(conditions.sent, " AND "));
  left.is_join = true;
  left.terms.merge(right.terms);
  left.where.insert(left.where.end(), right.where.begin(), right.where.end());
  left.deferred.insert(left.deferred.end(), right.deferred.begin(), right.deferred.end());
  if (!conditions.local.empty()) left.deferred.emplace_back(Filter{std::move(conditions.local)});
  return left;
}

}  // namespace tenon::planner::federation
