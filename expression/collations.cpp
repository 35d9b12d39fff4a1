#include "expression/collations.h"

#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "types/collations/collation.h"

namespace tenon::expression {
namespace {

bool searches_text(const Function& function) {
  constexpr std::array<std::string_view, 7> kNames{"strpos",      "position",        "replace",        "split_part",
                                                   "starts_with", "string_to_array", "string_to_table"};
  return function.name.find('~') != std::string::npos || function.name.starts_with("regexp_") ||
         std::ranges::count(kNames, function.name) > 0;
}

}  // namespace

std::optional<Collation> common_collation(const Exprs& operands) {
  const auto is_explicit = [](const ExprPtr& operand) { return operand->type.detail().collation.is_explicit; };
  const bool has_explicit = std::ranges::any_of(operands, is_explicit);
  std::optional<Collation> common;
  for (const ExprPtr& operand : operands) {
    if (operand->type.id != TypeId::kCollatedText || is_explicit(operand) != has_explicit) continue;
    const Collation& own = operand->type.detail().collation;
    if (common && *common != own) {
      throw Error(SqlState::kCollationMismatch, "collation mismatch between \"{}\" and \"{}\"", common->name, own.name)
          .hint("Choose one with COLLATE.");
    }
    common = own;
  }
  return common;
}

ExprPtr with_collation(const ExprPtr& text, const Collation& collation) {
  return make_retyped(without_collation(text), collated(text->type, collation));
}

ExprPtr without_collation(const ExprPtr& expr) { return make_retyped(expr, expr->type.uncollated()); }

ExprPtr inherit_collation(const ExprPtr& result, const Exprs& operands) {
  const bool searches = result->function && searches_text(*result->function);
  const std::optional<Collation> collation =
      searches || result->type.is_string() ? common_collation(operands) : std::nullopt;
  if (!collation) return result;
  if (searches && !collation->is_deterministic)
    throw not_supported(fmt::format("{} under the collation \"{}\", which is not deterministic,",
                                    result->function->name, collation->name));
  return result->type.is_string() ? with_collation(result, *collation) : result;
}

void add_collated_cases(Registry& registry) {
  for (const auto& [name, wanted] :
       {std::pair("lower", LetterCase::kLower), {"upper", LetterCase::kUpper}, {"initcap", LetterCase::kTitle}}) {
    const Kernel kernel = [wanted](const Call& call) {
      const Collation& collation = call.args[0].type().detail().collation;
      return map_rows<std::string, std::string_view>(
          call, [&](std::string_view text) { return in_letter_case(text, wanted, collation); });
    };
    registry.add(name, "", {overload({TypeId::kCollatedText}, TypeId::kText, kernel)});
  }
}

}  // namespace tenon::expression
