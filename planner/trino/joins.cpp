#include <fmt/format.h>

#include "planner/passes.h"
#include "planner/trino/operators.h"

namespace tenon::planner::trino {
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

// Trino's quickest semi-join, which is NULL where SQL's IN is. Nothing unless `condition` is a plain key.
std::optional<std::string> is_among(const ExprPtr& condition, const Block& left, const Block& right) {
  const std::optional<JoinKey> key = as_key(condition, columns_of(left), columns_of(right));
  if (!key || key->null_safe) return std::nullopt;
  const auto spell = [](const Block& side, const ExprPtr& value) {
    return equality_key(Speller(side.terms).value(value), value->type);
  };
  return fmt::format("({} IN ({}))", spell(left, key->left), right.select({spell(right, key->right)}));
}

// It sees only the tests that decorrelation leaves behind.
bool is_never_null(const Node& node, const ExprPtr& value) {
  if (!value->is_column()) return false;
  const auto is_tested_in = [&](const Exprs& conditions) {
    return std::ranges::any_of(conditions, [&](const ExprPtr& test) {
      return test->is_call("IS NOT NULL") && test->args[0]->is_column() && test->args[0]->column == value->column;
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

// Trino has statistics and dynamic filters only for a plain key.
ExprPtr without_needless_null_match(const ExprPtr& condition, const Node& join) {
  if (!condition->is_call(expression::kNotDistinct)) return condition;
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
  if (!right.reach.is_repeatable) throw NoForm("ANY or ALL on a subquery that could answer otherwise a second time");
  Terms both = left.terms;
  both.insert(right.terms.begin(), right.terms.end());
  const std::string test = Speller(both).value(join.mark_condition);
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

BlockBuilder::JoinConditions BlockBuilder::spell_conditions(const Join& join, const Block& left, const Block& right) {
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
      Speller speller(both);
      std::string sql = condition->is_call(expression::kNotDistinct) ? speller.null_safe_key(condition)
                                                                     : speller.condition(condition, may_show_range_);
      if (speller.can_fail() && (lacks_guards || !conditions.local.empty())) throw NoForm("");
      // A key is computed for every row here too.
      const bool is_key = as_key(condition, sides[0], sides[1]).has_value();
      (speller.can_fail() && !is_key ? risky : conditions.sent).push_back(std::move(sql));
      has_key |= is_key;
    } catch (const NoForm& refusal) {
      if (join.type != JoinType::kInner) throw;
      note(refusal);
      conditions.local.push_back(condition);
    }
  }
  // Every pair of rows would come back.
  if (!conditions.local.empty() && !has_key) throw NoForm("");
  for (const std::string& sql : risky) {
    conditions.sent.push_back(
        conditions.sent.empty() ? sql : fmt::format("IF({}, {})", fmt::join(conditions.sent, " AND "), sql));
  }
  return conditions;
}

Block BlockBuilder::join(const Node& node, Block left, Block right) {
  Join op = *node.as<Join>();
  for (ExprPtr& condition : op.conditions) condition = without_needless_null_match(condition, node);
  if (op.lookup) throw NoForm("a Lookup");
  const bool pads_left = op.type == JoinType::kRight || op.type == JoinType::kFull;
  const bool pads_right = op.type != JoinType::kInner && op.type != JoinType::kRight;
  for (const auto& [side, is_padded] : {std::pair(&left, pads_left), {&right, pads_right}}) {
    if (is_padded) require_nothing_deferred(*side);
    side->order.clear();
    side->make_room(Block::Stage::kRows);
    if (is_padded && !side->where.empty()) side->nest();
  }
  JoinConditions conditions = spell_conditions(op, left, right);
  left.reach.add(right.reach);
  left.reach.has_join = true;
  left.reach.stages += 1;
  if (op.type == JoinType::kMark) {
    left.terms[op.mark] = {mark_of(op, left, right, conditions.sent)};
    left.reach.stages += op.mark_condition ? right.reach.stages + 3 : 1;
    left.nest();
    return left;
  }
  if (op.type == JoinType::kSemi || op.type == JoinType::kAnti) {
    const bool is_semi = op.type == JoinType::kSemi;
    const auto among = is_semi && op.conditions.size() == 1 ? is_among(op.conditions[0], left, right) : std::nullopt;
    left.where.push_back(among ? *among : (is_semi ? "" : "NOT ") + exists_in(right, conditions.sent));
    left.stage = Block::Stage::kComputed;  // Trino would test it after a later join
    ++left.reach.stages;
    return left;
  }
  // Without statistics Trino builds its hash table of the right side.
  const bool turns = node.children[0]->estimated_rows < node.children[1]->estimated_rows;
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

}  // namespace tenon::planner::trino
