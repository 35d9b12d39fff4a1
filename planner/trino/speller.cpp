#include "planner/trino/speller.h"

#include <fmt/format.h>

#include <utility>

#include "connectors/trino/dialect.h"
#include "core/deep_thread.h"
#include "expression/predicates.h"
#include "planner/trino/functions.h"

namespace tenon::planner::trino {

using expression::Kind;

namespace {

// Trino makes a dynamic filter of such a test. Before version 440 it never ends a query in which two of them come to
// stand on the same columns, and it moves and rewrites conditions too freely to foresee which will.
bool is_range(const plan::ExprPtr& expr) {
  const std::array<std::string_view, 5> tests{"<", "<=", ">", ">=", expression::kNotDistinct};
  return std::ranges::any_of(tests, [&](std::string_view name) { return expr->is_call(name); }) &&
         !expr->args[0]->is_constant() && !expr->args[1]->is_constant();
}

}  // namespace

std::string literal_of(const Value& value) {
  if (std::optional<std::string> literal = connectors::trino::literal(value)) return *std::move(literal);
  throw NoForm(fmt::format("this value of type {}", value.type().base_name()));
}

std::string cast_to(const std::string& sql, Type type) {
  const std::optional<std::string> name = connectors::trino::value_type(type);
  if (!name) throw NoForm(fmt::format("type {}", type.base_name()));
  return fmt::format("CAST({} AS {})", sql, *name);
}

// Trino puts NaN where it puts NULL, and -0 before 0.
std::string order_items(const std::string& sql, Type type, Direction direction) {
  const std::string way =
      fmt::format("{}{}", direction.descending ? " DESC" : "", direction.nulls_first ? " NULLS FIRST" : "");
  if (type.is_float()) return fmt::format("is_nan({0}){1}, {0} + 0e0{1}", sql, way);
  return (type.id == TypeId::kUuid ? cast_to(sql, TypeId::kText) : sql) + way;
}

// There NaN equals nothing. Its bits are always the same, and the sum turns -0 into 0.
std::string equality_key(const std::string& sql, Type type) {
  return type.is_float() ? fmt::format("to_ieee754_64({} + 0e0)", sql) : sql;
}

const Term& Speller::column(const expression::Expr& expr) {
  const auto found = columns_.find(expr.column);
  if (found == columns_.end()) throw NoForm("");  // it is computed locally, and that has its own reason
  can_fail_ |= found->second.can_fail;
  return found->second;
}

Term Speller::term(const plan::ExprPtr& expr) {
  if (expr->is_column()) return column(*expr);
  // A bare number would be taken for a column's position.
  const std::string sql =
      expr->is_constant() && expr->type.id == TypeId::kInteger ? cast_to(value(expr), expr->type) : value(expr);
  return {sql, can_fail_};
}

std::string Speller::value(const plan::ExprPtr& expr) {
  return is_range(expr) ? fmt::format("({} = true)", plain_value(expr)) : plain_value(expr);
}

std::string Speller::condition(const plan::ExprPtr& expr, bool& may_show_range) {
  return is_range(expr) && std::exchange(may_show_range, false) ? plain_value(expr) : value(expr);
}

std::string Speller::plain_value(const plan::ExprPtr& expr) {
  // Trino parses by recursion, and some forms repeat their operands.
  constexpr size_t kMostParts = 500;
  constexpr size_t kLongestSql = connectors::trino::kLongestQuery / 4;
  if (expr->node_count > kMostParts) throw NoForm("an expression of this size");
  if (expr->is_constant()) return literal_of(expr->value);
  if (expr->is_column()) {
    const Term& found = column(*expr);
    if (found.is_opaque)
      throw NoForm(fmt::format("a column that is converted to type {} here", expr->type.base_name()));
    return found.sql;
  }
  std::string sql;
  if (expr->kind == Kind::kCall) {
    sql = spell_call({*expr, *this, can_fail_});
  } else {
    std::vector<std::string> args;
    for (const plan::ExprPtr& arg : expr->args) args.push_back(value(arg));
    if (expr->kind == Kind::kCase) {
      for (size_t i = 0; i + 1 < args.size(); i += 2) sql += fmt::format(" WHEN {} THEN {}", args[i], args[i + 1]);
      sql = fmt::format("(CASE{} ELSE {} END)", sql, args.back());
    } else if (expr->kind == Kind::kCoalesce) {
      sql = fmt::format("coalesce({})", fmt::join(args, ", "));
    } else {
      TENON_CHECK(expr->kind == Kind::kAnd || expr->kind == Kind::kOr);
      sql = fmt::format("({})", fmt::join(args, expr->kind == Kind::kAnd ? " AND " : " OR "));
    }
  }
  if (sql.size() > kLongestSql) throw NoForm("an expression of this size");
  return sql;
}

std::string Speller::null_safe_key(const plan::ExprPtr& expr) {
  const Type type = expr->args[0]->type;
  const std::string zero =
      literal_of(type.storage() == Storage::kText ? Value::text("", type) : Value::of(type, Int128{0}));
  const std::array sides{value(expr->args[0]), value(expr->args[1])};
  const auto key = [&](size_t side) { return equality_key(fmt::format("coalesce({}, {})", sides[side], zero), type); };
  return fmt::format("{} = {} AND ({} IS NULL) = ({} IS NULL)", key(0), key(1), sides[0], sides[1]);
}

}  // namespace tenon::planner::trino
