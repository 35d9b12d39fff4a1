#include "expression/json/field_chain.h"

#include "expression/json/helpers.h"
#include "types/json/field_path.h"

namespace tenon::expression {
namespace {

bool takes_constant_field(const Expr& expr, FunctionId function) {
  return expr.function_id() == function && expr.args[0]->type.id == TypeId::kJson &&
         expr.args[1]->type.id == TypeId::kText && expr.args[1]->is_constant() && !expr.args[1]->value.is_null();
}

Kernel field_kernel(std::vector<std::string> keys, bool as_text) {
  return [keys = std::move(keys), as_text](const Call& call) {
    const std::unique_ptr<JsonForm> form = JsonForm::of(TypeId::kJson);
    return map_row_numbers(call, [&](size_t row) -> Item {
      const Stored whole = call.args[0].stored(row);
      Item found;
      if (find_plain_field(whole, keys, found)) {
        if (as_text && found && found->starts_with('"')) return found->substr(1, found->size() - 2);
      } else {
        found = form->checked(whole);
        for (size_t i = 0; found && i < keys.size(); ++i) found = form->field(*found, keys[i]);
      }
      return found && as_text ? form->text(*found) : found;
    });
  };
}

}  // namespace

ExprPtr with_fused_fields(const ExprPtr& expr) {
  return rewrite(expr, [](const ExprPtr& part) -> ExprPtr {
    const bool as_text = takes_constant_field(*part, FunctionId::kJsonMemberText);
    if (!as_text && !takes_constant_field(*part, FunctionId::kJsonMember)) return nullptr;
    Function fused{.name = part->function->name, .traits = part->function->traits, .context = part->function->context};
    ExprPtr whole = part;
    do {
      fused.constants.push_back(whole->args[1]->value);
      whole = whole->args[0];
    } while (takes_constant_field(*whole, FunctionId::kJsonMember));
    std::vector<std::string> keys;
    for (auto key = fused.constants.rbegin(); key != fused.constants.rend(); ++key) keys.push_back(key->string());
    fused.kernel = field_kernel(std::move(keys), as_text);
    return make_call(std::make_shared<Function>(std::move(fused)), part->type, {with_fused_fields(whole)});
  });
}

}  // namespace tenon::expression
