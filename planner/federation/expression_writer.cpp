#include "planner/federation/expression_writer.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <utility>

#include "planner/federation/dialects/standard.h"

namespace tenon::planner::federation {

using expression::Kind;

namespace {

// Such a cast changes nothing, and an index on the column should still serve.
const plan::ExprPtr& without_text_cast(const plan::ExprPtr& expr) {
  const bool is_idle = expr->function_id() == FunctionId::kCast && expr->type.length == 0 &&
                       is_plain_text(expr->type) && is_plain_text(expr->args[0]->type);
  return is_idle ? without_text_cast(expr->args[0]) : expr;
}

// A server sorts the strings of a jsonb by its own collation.
bool orders_json(const expression::Expr& call) {
  const FunctionId id = call.function_id();
  const bool orders = (id >= FunctionId::kLess && id <= FunctionId::kGreaterEqual) || id == FunctionId::kGreatest ||
                      id == FunctionId::kLeast;
  return orders && call.args[0]->type.is_json();
}

Term term_of_key(const Site& site, const std::string& key, Type type) {
  return {{.column = {"", type}, .sql = type.is_string() ? site.syntax->text_of_key(key) : key, .key = key}};
}

}  // namespace

Term term_of(const Site& site, const std::string& sql, Type type) {
  // Only PostgreSQL is sent arrays.
  if (type.element_type().is_string()) return term_of_key(site, fmt::format("({}::text[] COLLATE \"C\")", sql), type);
  Term term = term_of_key(site, type.is_string() ? site.syntax->text_key(sql) : sql, type);
  term.key_sorts = !type.is_string() || site.syntax->traits.sorts_long_text;
  return term;
}

const Term& ExpressionWriter::column(const expression::Expr& expr) {
  const auto found = columns_.find(expr.column);
  if (found == columns_.end()) throw NoForm("");  // it is computed locally, and that has its own reason
  can_fail_ |= found->second.can_fail;
  return found->second;
}

// No function that such a server is sent makes a text longer.
bool ExpressionWriter::sorts(const plan::ExprPtr& expr) const {
  constexpr size_t kShortText = 1000;
  if (expr->is_column()) return columns_.at(expr->column).key_sorts;
  if (expr->type.is_json()) return false;
  if (!expr->type.is_string() || site_.syntax->traits.sorts_long_text) return true;
  return expr->value.string().size() <= kShortText &&
         std::ranges::all_of(expr->args, [&](const plan::ExprPtr& arg) { return sorts(arg); });
}

Term ExpressionWriter::term(const plan::ExprPtr& expr) {
  if (const plan::ExprPtr& own = without_text_cast(expr); own->is_column() && (own == expr || !column(*own).fetched)) {
    Term term = column(*own);
    term.column.type = expr->type;
    return term;
  }
  std::string key = value(expr);
  // GROUP BY and ORDER BY would take a bare number for a column's position.
  if (expr->is_constant()) key = term_of(site_, fmt::format("coalesce({0}, {0})", key), expr->type).key;
  Term term = term_of_key(site_, key, expr->type);
  term.key_sorts = sorts(expr);
  term.can_fail = can_fail_;
  return term;
}

Term ExpressionWriter::sortable(const plan::ExprPtr& expr) {
  Term found = term(expr);
  if (found.key.empty() || !found.key_sorts)
    throw NoForm(fmt::format("the order of this column of type {}", expr->type.base_name()));
  return found;
}

std::string ExpressionWriter::order_items(const plan::SortKey& key) {
  const Term sorted = sortable(key.expr);
  return site_.dialect.order_items(sorted.key, sorted.column, key.direction);
}

std::string ExpressionWriter::equality_key(const std::string& key, Type type) const {
  return site_.dialect.equality_key != nullptr ? site_.dialect.equality_key(key, type) : key;
}

// Trino makes a dynamic filter of such a test. Before version 440 it never ends a query in which two of them come to
// stand on the same columns, and it moves and rewrites conditions too freely to foresee which will.
bool ExpressionWriter::is_hidden_range(const plan::ExprPtr& expr) const {
  return site_.dialect.hides_ranges && expr->function_id() >= FunctionId::kLess &&
         expr->function_id() <= FunctionId::kNotDistinct && !expr->args[0]->is_constant() &&
         !expr->args[1]->is_constant();
}

std::string ExpressionWriter::value(const plan::ExprPtr& expr) {
  return is_hidden_range(expr) ? fmt::format("({} = true)", plain_value(expr)) : plain_value(expr);
}

std::string ExpressionWriter::condition(const plan::ExprPtr& expr, bool& may_show_range) {
  return is_hidden_range(expr) && std::exchange(may_show_range, false) ? plain_value(expr) : value(expr);
}

std::string ExpressionWriter::plain_value(const plan::ExprPtr& expr) {
  // Servers parse by recursion, and some forms repeat their operands.
  constexpr size_t kMostParts = 500;
  if (expr->node_count > kMostParts) throw NoForm("an expression of this size");
  if (!expr->type.is_basic() && (site_.dialect.has_type == nullptr || !site_.dialect.has_type(expr->type)))
    throw NoForm(fmt::format("type {}", expr->type.base_name()));
  if (expr->type.length > 0 && expr->type.operations().spelled != nullptr)
    throw NoForm(fmt::format("type {}", expr->type.name()));
  if (expr->is_constant()) return site_.literal(expr->value);
  if (const plan::ExprPtr& own = without_text_cast(expr); own != expr) return plain_value(own);
  if (expr->is_column()) {
    const Term& found = column(*expr);
    if (found.key.empty()) throw NoForm(fmt::format("this column of type {}", expr->type.base_name()));
    return found.key;
  }
  const std::string sql = compound(*expr);
  if (sql.size() > site_.dialect.longest_query / 4) throw NoForm("an expression of this size");
  return term_of(site_, sql, expr->type).key;
}

std::string ExpressionWriter::compound(const expression::Expr& expr) {
  if (expr.kind == Kind::kCall) {
    const auto form = site_.dialect.calls.find(expr.function_id());
    if (form == site_.dialect.calls.end()) throw NoForm(fmt::format("{}()", expr.function->name));
    if (orders_json(expr)) throw NoForm("the order of jsonb");
    return form->second({expr, *this});
  }
  if (expr.kind == Kind::kParameter) throw NoForm("a parameter without a value");
  std::vector<std::string> args;
  for (const plan::ExprPtr& arg : expr.args) args.push_back(value(arg));
  if (expr.kind == Kind::kCoalesce) return fmt::format("coalesce({})", fmt::join(args, ", "));
  if (expr.kind != Kind::kCase) return fmt::format("({})", fmt::join(args, expr.kind == Kind::kAnd ? " AND " : " OR "));
  std::string branches;
  for (size_t i = 0; i + 1 < args.size(); i += 2) branches += fmt::format(" WHEN {} THEN {}", args[i], args[i + 1]);
  return fmt::format("(CASE{} ELSE {} END)", branches, args.back());
}

std::string ExpressionWriter::null_safe_key(const plan::ExprPtr& expr) {
  const Type type = expr->args[0]->type;
  if (!type.is_comparable()) throw NoForm(fmt::format("the equality of type {}", type.base_name()));
  const std::array sides{value(expr->args[0]), value(expr->args[1])};
  const std::string zero =
      site_.literal(type.storage() == Storage::kText ? Value::text("", type) : Value::of(type, Int128{0}));
  const auto key = [&](size_t side) { return equality_key(fmt::format("coalesce({}, {})", sides[side], zero), type); };
  return fmt::format("{} = {} AND ({} IS NULL) = ({} IS NULL)", key(0), key(1), sides[0], sides[1]);
}

std::string Call::format(std::string_view pattern) const {
  fmt::dynamic_format_arg_store<fmt::format_context> args;
  for (size_t i = 0; i < count(); ++i) args.push_back(arg(i));
  return fmt::vformat(pattern, args);
}

const Value& Call::constant(size_t i) const {
  require(expr.args[i]->is_constant() && !expr.args[i]->value.is_null());
  return expr.args[i]->value;
}

void Call::require(bool condition) const {
  if (condition) return;
  std::vector<std::string_view> types;
  for (const plan::ExprPtr& each : expr.args) types.push_back(each->type.base_name());
  if (id() == FunctionId::kCast) throw NoForm(fmt::format("this cast from {} to {}", types[0], expr.type.base_name()));
  throw NoForm(fmt::format("this use of {}({})", expr.function->name, fmt::join(types, ", ")));
}

}  // namespace tenon::planner::federation
