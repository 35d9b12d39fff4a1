#include "sql/bind/file_columns.h"

#include <fmt/format.h>

#include "core/deep_thread.h"
#include "core/names.h"
#include "expression/try_cast.h"

namespace tenon::sql {
namespace {

using expression::Kind;
using plan::ExprPtr;
using plan::Exprs;

bool is_about_types(const Error& error) {
  return error.state() == SqlState::kUndefinedFunction || error.state() == SqlState::kDatatypeMismatch ||
         error.state() == SqlState::kInvalidTextRepresentation || error.state() == SqlState::kInvalidDatetimeFormat;
}

// The arguments whose values it gives, much as they are.
Exprs passed_args(const expression::Expr& expr) {
  if (expr.kind == Kind::kCoalesce) return expr.args;
  if (expr.is_call("nullif") || expr.is_call("btrim")) return {expr.args[0]};
  Exprs results;
  for (size_t i = 0; expr.kind == Kind::kCase && i < expr.args.size(); ++i) {
    if (i % 2 == 1 || i + 1 == expr.args.size()) results.push_back(expr.args[i]);
  }
  return results;
}

}  // namespace

void FileColumns::add_table(const std::shared_ptr<const connectors::Table>& table, const plan::ColumnIds& ids,
                            bool is_hidden) {
  const std::vector<connectors::ColumnTraits>& traits = table->describe().traits;
  for (size_t i = 0; i < ids.size() && (i < traits.size() || table->describe().takes_any_column); ++i) {
    const connectors::ColumnTraits own = i < traits.size() ? traits[i] : connectors::ColumnTraits{true, true};
    if (own.is_inferred || own.is_untyped)
      origins_.emplace(ids[i], Origin{table, i, own, is_hidden || i >= traits.size()});
  }
}

void FileColumns::pass_on(plan::ColumnId id, const Exprs& sources) {
  if (std::optional<Origin> origin = origin_of_any(sources)) origins_.emplace(id, *std::move(origin));
}

ExprPtr FileColumns::as_cast(const ExprPtr& expr) {
  return origin_of(expr) ? *cast_.insert(std::make_shared<expression::Expr>(*expr)).first : expr;
}

std::optional<FileColumns::Origin> FileColumns::origin_of(const ExprPtr& expr) const {
  if (origins_.empty() || is_cast(expr)) return std::nullopt;
  check_stack_depth();
  if (!expr->is_column()) return expr->type.id == TypeId::kText ? origin_of_any(passed_args(*expr)) : std::nullopt;
  const auto found = origins_.find(expr->column);
  return found != origins_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<FileColumns::Origin> FileColumns::origin_of_any(const Exprs& sources) const {
  std::optional<Origin> found;
  bool is_untyped = true;
  bool holds_only_numbers = true;
  for (const ExprPtr& source : sources) {
    if (source->is_constant() && source->value.is_null()) continue;
    const std::optional<Origin> own = origin_of(source);
    is_untyped &= own && own->traits.is_untyped;
    holds_only_numbers &= own && (own->traits.holds_only_numbers || own->traits.is_untyped);
    if (own && (!found || found->traits.is_untyped || (own->traits.is_misordered && !found->traits.is_misordered)))
      found = own;
  }
  if (!found) return std::nullopt;
  found->traits.is_untyped = is_untyped;
  found->traits.holds_only_numbers = holds_only_numbers && !is_untyped;
  return found;
}

ExprPtr FileColumns::for_order(const ExprPtr& expr) const {
  const std::optional<Origin> origin = origin_of(expr);
  if (!origin || !origin->traits.is_misordered) return expr;
  if (origin->traits.holds_only_numbers && !origin->traits.may_hold_versions)
    return fitted_to(expr, TypeId::kPlainNumeric);
  const std::string name =
      origin->is_hidden ? "column" : quote_name(origin->table->describe().columns[origin->column].name);
  throw Error(
      SqlState::kDatatypeMismatch, "{}, so its numbers or dates would be ordered as text",
      origin->is_hidden ? "a file's column has other values too" : origin->table->reason_for_type(origin->column))
      .hint(
          "Write try_cast({0} AS numeric), or with another type, which makes other values NULL, or {0}::text to go by "
          "the spelling. Or set the option nulls or types.",
          name);
}

Exprs FileColumns::for_order(std::string_view function, Exprs args) const {
  constexpr std::array<std::string_view, 8> kOrdering{"<", "<=", ">", ">=", "min", "max", "least", "greatest"};
  if (origins_.empty() || std::ranges::count(kOrdering, function) == 0) return args;
  // Beside a number, a text is cast or refused.
  const auto is_text = [](const ExprPtr& arg) { return arg->type.is_string() || arg->type.id == TypeId::kUnknown; };
  if (!std::ranges::all_of(args, is_text)) return args;
  for (ExprPtr& arg : args) arg = for_order(arg);
  return args;
}

ExprPtr FileColumns::fitted_to(const ExprPtr& expr, const Type& type) const {
  const std::optional<Origin> origin = expr->type == type || type.is_string() ? std::nullopt : origin_of(expr);
  // What it has instead of values, such as NA, stands for nothing.
  if (origin && origin->traits.is_untyped) return expression::make_try_cast(expr, type, context_);
  if (!origin || !origin->traits.holds_only_numbers || !type.is_any_number()) return expr;
  return expression::make_cast(expr, TypeId::kPlainNumeric, context_);
}

std::vector<Exprs> FileColumns::other_typings(const Error& error, const Exprs& args) const {
  constexpr size_t kMostTypes = 4;
  if (origins_.empty() || !is_about_types(error)) return {};
  std::vector<Type> types;
  for (const ExprPtr& arg : args) {
    const bool is_new =
        !arg->type.is_string() && arg->type.id != TypeId::kUnknown && std::ranges::count(types, arg->type) == 0;
    if (is_new && types.size() < kMostTypes) types.push_back(arg->type);
  }
  types.insert(types.end(), {TypeId::kBigint, TypeId::kInteger, TypeId::kTimestamp, TypeId::kDate, TypeId::kBoolean,
                             TypeId::kInterval, TypeId::kJson});
  std::vector<Exprs> typings;
  for (const Type& type : types) {
    Exprs typed;
    for (const ExprPtr& arg : args) typed.push_back(fitted_to(arg, type));
    if (typed != args) typings.push_back(std::move(typed));
  }
  return typings;
}

Error FileColumns::explained(Error error, const Exprs& args) const {
  constexpr size_t kMostReasons = 2;
  if (!is_about_types(error) || !error.detail().empty()) return error;
  std::vector<std::string> reasons;
  for (const ExprPtr& arg : args) {
    const std::optional<Origin> origin = reasons.size() < kMostReasons ? origin_of(arg) : std::nullopt;
    const std::string reason = origin && !origin->is_hidden ? origin->table->reason_for_type(origin->column) : "";
    if (!reason.empty()) reasons.push_back(fmt::format("The type is {} because {}.", arg->type.name(), reason));
  }
  if (reasons.empty()) return error;
  return std::move(error)
      .detail("{}", fmt::join(reasons, " "))
      .hint("Cast the column, with try_cast to make other values NULL, or set the option types or nulls.");
}

}  // namespace tenon::sql
