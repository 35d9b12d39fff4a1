#include "engine/pg_catalog/functions.h"

#include "engine/pg_catalog/function_table.h"
#include "engine/pg_catalog/object_names.h"
#include "expression/predicates.h"

namespace tenon::engine {
namespace {

const CatalogFunction* find_catalog_function(std::string_view name) {
  static const auto* const kFunctions = [] {
    auto* functions = new std::vector<CatalogFunction>;  // never destroyed: sessions may outlive main
    add_object_functions(*functions);
    add_privilege_functions(*functions);
    add_session_functions(*functions);
    return functions;
  }();
  const auto found = std::ranges::find(*kFunctions, name, &CatalogFunction::name);
  return found != kFunctions->end() ? &*found : nullptr;
}

expression::Kernel row_by_row(RowFunction function, bool strict) {
  return [function = std::move(function), strict](const expression::Call& call) {
    std::vector<Value> results;
    results.reserve(call.size);
    for (size_t row = 0; row < call.size; ++row) {
      std::vector<Value> values;
      for (const Vector& arg : call.args) values.push_back(arg.value(row));
      const bool is_null = strict && std::ranges::any_of(values, &Value::is_null);
      results.push_back(is_null ? Value::null(call.result)
                                : function(CatalogArguments(std::move(values))).as(call.result));
    }
    return Vector::from_values(call.result, results);
  };
}

}  // namespace

const ClassObject* class_argument(const Objects& objects, const CatalogArguments& args, size_t position) {
  const auto found = objects.classes().find(
      args.is_text(position) ? require_object(objects, TypeId::kRegclass, args.text(position)) : args.oid(position));
  return found != objects.classes().end() ? &found->second : nullptr;
}

const std::shared_ptr<Objects>& CatalogFunctions::objects() {
  if (!objects_) objects_ = std::make_shared<Objects>(names_);
  return objects_;
}

std::shared_ptr<const expression::Function> CatalogFunctions::existence_test() {
  const RowFunction exists = [known = objects()](const CatalogArguments& args) { return known->exists(args.oid(0)); };
  // Being volatile keeps it in its place, while other conditions pass below it.
  return std::make_shared<expression::Function>(expression::Function{
      "class_exists", row_by_row(exists, true), {.is_volatile = true}, expression::neutral_context()});
}

plan::ExprPtr CatalogFunctions::call(std::string_view name, const plan::Exprs& args,
                                     const expression::ContextPtr& context) {
  const CatalogFunction* function = find_catalog_function(name);
  if (function == nullptr) return nullptr;
  const expression::Kernel kernel = row_by_row(function->prepare(*this), function->traits.strict);
  expression::Traits traits = function->traits;
  // It is to see what set_config has done before it.
  traits.is_volatile |= name == "current_setting" && names_.session().setting_calls;
  std::vector<expression::Overload> overloads;
  for (const std::vector<TypeId>& form : function->forms)
    overloads.push_back({form, function->result, kernel, nullptr, nullptr, traits});
  return expression::call_overloaded(name, overloads, args, context);
}

plan::ExprPtr CatalogFunctions::look_up(const plan::ExprPtr& name_or_oid, Type to,
                                        const expression::ContextPtr& context) {
  const bool is_constant = name_or_oid->is_constant() && !name_or_oid->value.is_null();
  const RowFunction function = [known = objects(), to](const CatalogArguments& args) {
    return object_name_value(*known, to.id,
                             args.is_text(0) ? require_object(*known, to.id, args.text(0)) : args.oid(0));
  };
  // As in PostgreSQL, a literal that names nothing fails at once.
  if (is_constant) return expression::make_constant(function(CatalogArguments({name_or_oid->value})).as(to));
  const expression::Function cast{
      "cast", row_by_row(function, true), {.can_fail = name_or_oid->type.is_string()}, context};
  return expression::make_call(std::make_shared<expression::Function>(cast), to, {name_or_oid});
}

}  // namespace tenon::engine
