// Typed expressions. They never change, so plans share them freely.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "expression/function.h"

namespace tenon::expression {

// Names a column throughout one statement's plan. For evaluation it is replaced by a position in the batch.
using ColumnId = uint32_t;

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprPtr>;

enum class Kind : uint8_t {
  kColumn,
  kConstant,
  kParameter,  // only in a statement that is described, not run
  kCall,
  kAnd,
  kOr,
  kCase,  // condition, result, condition, result, …, else
  kCoalesce,
};

struct Expr {
  static constexpr ColumnId kNoColumn = UINT32_MAX;
  static constexpr ColumnId kSeveralColumns = kNoColumn - 1;

  Kind kind;
  Type type;
  Exprs args;
  ColumnId column = 0;
  Value value;
  std::shared_ptr<const Function> function;
  std::shared_ptr<Type> inferred_type;  // of a parameter; filled in when it is first coerced

  // Of the whole tree.
  size_t hash = 0;
  size_t node_count = 1;
  ColumnId sole_column = kNoColumn;  // the one that it reads
  bool can_fail = false;
  bool is_volatile = false;

  [[nodiscard]] bool is_call(std::string_view name) const { return kind == Kind::kCall && function->name == name; }
  [[nodiscard]] FunctionId function_id() const { return function ? function->id : FunctionId::kOther; }
  [[nodiscard]] bool is_constant() const { return kind == Kind::kConstant; }
  [[nodiscard]] bool is_column() const { return kind == Kind::kColumn; }
  [[nodiscard]] bool is_true() const { return is_constant() && value == Value::boolean(true); }
};

// The makers fold what is constant. A constant that would fail is left to fail when a row reaches it.
[[nodiscard]] ExprPtr make_column(ColumnId column, Type type);
[[nodiscard]] ExprPtr make_constant(Value value);
[[nodiscard]] ExprPtr make_parameter(ColumnId number, std::shared_ptr<Type> type);
[[nodiscard]] ExprPtr make_call(std::shared_ptr<const Function> function, Type result, Exprs args);
[[nodiscard]] ExprPtr make_and(const Exprs& args);
[[nodiscard]] ExprPtr make_or(const Exprs& args);
// The results have one type.
[[nodiscard]] ExprPtr make_case(const Exprs& args);
[[nodiscard]] ExprPtr make_coalesce(const Exprs& args);
[[nodiscard]] ExprPtr with_args(const Expr& expr, Exprs args);

[[nodiscard]] bool same(const Expr& a, const Expr& b);
struct ExprHash {
  size_t operator()(const ExprPtr& expr) const { return expr->hash; }
};
struct ExprEqual {
  bool operator()(const ExprPtr& a, const ExprPtr& b) const { return same(*a, *b); }
};

// Replaces each largest part for which `replacement` returns something.
[[nodiscard]] ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replacement);
void for_each_column(const Expr& expr, const std::function<void(const Expr&)>& visit);
[[nodiscard]] std::vector<Type> types_of(const Exprs& exprs);
// The parts of an AND; none for TRUE.
[[nodiscard]] Exprs conjuncts(const ExprPtr& condition);

// SQL-like text, for plans.
[[nodiscard]] std::string to_string(const Expr& expr, const std::function<std::string(ColumnId)>& column_name);

}  // namespace tenon::expression
