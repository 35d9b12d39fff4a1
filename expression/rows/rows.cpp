#include "expression/rows/rows.h"

#include "vector/nested.h"

namespace tenon::expression {

ExprPtr make_row(const Type& type, const Exprs& fields, const ContextPtr& context) {
  const Kernel kernel = [](const Call& call) { return make_rows(call.result, call.args, call.size); };
  return make_call(std::make_shared<Function>(Function{"row", kernel, {.strict = false, .can_fail = false}, context}),
                   type, fields);
}

ExprPtr make_row(const Exprs& fields, std::vector<std::string> names, const ContextPtr& context) {
  Exprs typed;
  for (const ExprPtr& field : fields) typed.push_back(field->is_constant() ? field : resolve_unknown(field, context));
  return make_row(Type::row_of(types_of(typed), std::move(names)), typed, context);
}

ExprPtr make_field(const ExprPtr& row, size_t position, const ContextPtr& context) {
  if (row->is_call("row")) return row->args[position];
  const Kernel kernel = [position](const Call& call) { return field_of(call.args[0], position); };
  Function function{"." + row->type.detail().names[position],
                    kernel,
                    {.can_fail = false},
                    context,
                    {Value::bigint(static_cast<int64_t>(position))}};
  return make_call(std::make_shared<Function>(std::move(function)), row->type.children()[position], {row});
}

Type with_literals_as_text(const Type& type) {
  if (type.id == TypeId::kUnknown) return TypeId::kText;
  if (type.id != TypeId::kRow || type.detail().oid != 0) return type;
  std::vector<Type> fields;
  for (const Type& field : type.children()) fields.push_back(with_literals_as_text(field));
  return Type::row_of(std::move(fields), type.detail().names);
}

Exprs fields_of(const ExprPtr& row, const ContextPtr& context) {
  Exprs fields;
  while (fields.size() < row->type.children().size()) fields.push_back(make_field(row, fields.size(), context));
  return fields;
}

}  // namespace tenon::expression
