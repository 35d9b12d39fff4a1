#include "expression/expression.h"

#include <algorithm>
#include <cctype>

#include "core/error.h"
#include "core/interrupts.h"
#include "core/names.h"
#include "expression/evaluate.h"
#include "vector/cast.h"

namespace tenon::expression {
namespace {

// BETWEEN, IN and CASE repeat their operand, so a short statement can stand for a huge tree.
constexpr size_t kMaxNodes = 5'000'000;

size_t combine(size_t hash, size_t more) { return (hash ^ more) * 0x9e3779b97f4a7c15 + (hash >> 29); }

// What a visit to one part of an expression counts as.
constexpr size_t kWorkOfPart = 64;

ExprPtr seal(Expr expr) {
  count_work(kWorkOfPart + expr.args.size() + expr.value.string().size());
  expr.hash = combine(combine(static_cast<size_t>(expr.kind), static_cast<size_t>(expr.type.id)), expr.column);
  if (expr.is_constant()) {
    expr.hash = combine(combine(expr.hash, expr.value.get<uint64_t>()), std::hash<std::string>()(expr.value.string()));
  }
  if (expr.function) {
    expr.hash = combine(expr.hash, std::hash<std::string>()(expr.function->name));
    expr.can_fail = expr.function->traits.can_fail;
    expr.is_volatile = expr.function->traits.is_volatile;
  }
  if (expr.is_column()) expr.sole_column = expr.column;
  for (const ExprPtr& arg : expr.args) {
    if (arg->sole_column != Expr::kNoColumn && arg->sole_column != expr.sole_column)
      expr.sole_column = expr.sole_column == Expr::kNoColumn ? arg->sole_column : Expr::kSeveralColumns;
    expr.hash = combine(expr.hash, arg->hash);
    expr.node_count += arg->node_count;
    expr.can_fail |= arg->can_fail;
    expr.is_volatile |= arg->is_volatile;
  }
  if (expr.node_count > kMaxNodes) {
    throw Error(SqlState::kStatementTooComplex, "an expression has more than {} parts", kMaxNodes)
        .hint("Compute its repeated parts in a subquery.");
  }
  return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr make_connective(Kind kind, const Exprs& args) {
  const bool decisive = kind == Kind::kOr;
  Exprs kept;
  for (const ExprPtr& arg : args) {
    if (arg->kind == kind) {
      kept.insert(kept.end(), arg->args.begin(), arg->args.end());
    } else if (!arg->is_constant() || arg->value.is_null()) {
      kept.push_back(arg);
    } else if (arg->is_true() == decisive) {
      return arg;
    }
  }
  if (kept.empty()) return make_constant(Value::boolean(!decisive));
  const bool all_null = std::all_of(kept.begin(), kept.end(), [](const ExprPtr& arg) { return arg->is_constant(); });
  if (kept.size() == 1 || all_null) return kept[0];
  return seal({.kind = kind, .type = TypeId::kBoolean, .args = std::move(kept)});
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i == 0 ? "" : separator).append(parts[i]);
  return text;
}

std::string literal(const Value& value) {
  if (value.is_null()) return "NULL";
  if (value.type().id == TypeId::kBoolean) return value.get<uint8_t>() != 0 ? "true" : "false";
  return value.type().is_number() ? to_text(value) : enquote(to_text(value), '\'');
}

std::string call_to_string(const Expr& expr, const std::vector<std::string>& args) {
  constexpr size_t kListedValues = 10;
  const std::string& name = expr.function->name;
  if (name == "cast") return fmt::format("{}::{}", args[0], expr.type.base_name());
  if (name == "in") {
    const std::vector<Value>& values = expr.function->constants;
    std::vector<std::string> listed;
    for (size_t i = 0; i < std::min(values.size(), kListedValues); ++i) listed.push_back(literal(values[i]));
    return fmt::format("({} IN ({}{}))", args[0], join(listed, ", "), values.size() > kListedValues ? ", …" : "");
  }
  if (name.starts_with("IS ") && args.size() == 1) return fmt::format("({} {})", args[0], name);
  if (std::islower(static_cast<unsigned char>(name[0])) != 0) return fmt::format("{}({})", name, join(args, ", "));
  return args.size() == 1 ? fmt::format("({} {})", name, args[0]) : fmt::format("({})", join(args, " " + name + " "));
}

}  // namespace

ExprPtr make_column(ColumnId column, Type type) {
  return seal({.kind = Kind::kColumn, .type = type, .column = column});
}

ExprPtr make_constant(Value value) {
  const Type type = value.type();
  return seal({.kind = Kind::kConstant, .type = type, .value = std::move(value)});
}

ExprPtr make_parameter(ColumnId number, std::shared_ptr<Type> type) {
  const Type known = *type;
  return seal({.kind = Kind::kParameter, .type = known, .column = number, .inferred_type = std::move(type)});
}

ExprPtr make_call(std::shared_ptr<const Function> function, Type result, Exprs args) {
  const auto is_null = [](const ExprPtr& arg) { return arg->is_constant() && arg->value.is_null(); };
  if (function->traits.strict && std::any_of(args.begin(), args.end(), is_null)) {
    return make_constant(Value::null(result));
  }
  const bool constant = std::all_of(args.begin(), args.end(), [](const ExprPtr& arg) { return arg->is_constant(); });
  ExprPtr call = seal({.kind = Kind::kCall, .type = result, .args = std::move(args), .function = std::move(function)});
  if (!constant || call->is_volatile) return call;
  try {
    return make_constant(evaluate_constant(*call));
  } catch (const Error&) {
    return call;
  }
}

ExprPtr make_and(const Exprs& args) { return make_connective(Kind::kAnd, args); }

ExprPtr make_or(const Exprs& args) { return make_connective(Kind::kOr, args); }

ExprPtr make_case(const Exprs& args) {
  Exprs kept;
  size_t i = 0;
  for (; i + 1 < args.size() && !args[i]->is_true(); i += 2) {
    if (!args[i]->is_constant()) kept.insert(kept.end(), {args[i], args[i + 1]});
  }
  kept.push_back(i + 1 < args.size() ? args[i + 1] : args.back());
  if (kept.size() == 1) return kept[0];
  return seal({.kind = Kind::kCase, .type = args.back()->type, .args = std::move(kept)});
}

ExprPtr make_coalesce(const Exprs& args) {
  Exprs kept;
  for (const ExprPtr& arg : args) {
    if (arg->is_constant() && arg->value.is_null()) continue;
    kept.push_back(arg);
    if (arg->is_constant()) break;
  }
  if (kept.size() <= 1) return kept.empty() ? args[0] : kept[0];
  return seal({.kind = Kind::kCoalesce, .type = args[0]->type, .args = std::move(kept)});
}

ExprPtr with_args(const Expr& expr, Exprs args) {
  switch (expr.kind) {
    case Kind::kAnd: return make_and(args);
    case Kind::kOr: return make_or(args);
    case Kind::kCase: return make_case(args);
    case Kind::kCoalesce: return make_coalesce(args);
    default: return make_call(expr.function, expr.type, std::move(args));
  }
}

bool same(const Expr& a, const Expr& b) {
  count_work(kWorkOfPart);
  if (&a == &b) return true;
  if (a.hash != b.hash || a.kind != b.kind || a.type != b.type || a.column != b.column || a.value != b.value) {
    return false;
  }
  if (a.function && (a.function->name != b.function->name || a.function->constants != b.function->constants)) {
    return false;
  }
  return std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(), ExprEqual());
}

ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replacement) {
  count_work(kWorkOfPart);
  if (ExprPtr replaced = replacement(expr)) return replaced;
  Exprs args;
  args.reserve(expr->args.size());
  for (const ExprPtr& arg : expr->args) args.push_back(rewrite(arg, replacement));
  return args == expr->args ? expr : with_args(*expr, std::move(args));
}

void for_each_column(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  count_work(kWorkOfPart);
  if (expr.is_column()) visit(expr);
  for (const ExprPtr& arg : expr.args) for_each_column(*arg, visit);
}

std::vector<Type> types_of(const Exprs& exprs) {
  std::vector<Type> types;
  types.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) types.push_back(expr->type);
  return types;
}

Exprs conjuncts(const ExprPtr& condition) {
  if (!condition || condition->is_true()) return {};
  return condition->kind == Kind::kAnd ? condition->args : Exprs{condition};
}

std::string to_string(const Expr& expr, const std::function<std::string(ColumnId)>& column_name) {
  count_work(kWorkOfPart);
  std::vector<std::string> args;
  args.reserve(expr.args.size());
  for (const ExprPtr& arg : expr.args) args.push_back(to_string(*arg, column_name));
  switch (expr.kind) {
    case Kind::kColumn: return column_name(expr.column);
    case Kind::kConstant: return literal(expr.value);
    case Kind::kParameter: return fmt::format("${}", expr.column);
    case Kind::kCall: return call_to_string(expr, args);
    case Kind::kAnd: return fmt::format("({})", join(args, " AND "));
    case Kind::kOr: return fmt::format("({})", join(args, " OR "));
    case Kind::kCoalesce: return fmt::format("coalesce({})", join(args, ", "));
    case Kind::kCase: break;
  }
  std::string text = "CASE";
  for (size_t i = 0; i + 1 < args.size(); i += 2) text += fmt::format(" WHEN {} THEN {}", args[i], args[i + 1]);
  return fmt::format("{} ELSE {} END", text, args.back());
}

}  // namespace tenon::expression
