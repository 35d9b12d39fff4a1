// The functions that fill rows from JSON objects, field by field of the same name.
#include "expression/families.h"
#include "expression/json/helpers.h"
#include "types/json/from_json.h"

namespace tenon::expression {
namespace {

using enum TypeId;

Vector fill_records(const Call& call) {
  const Vector& documents = call.args.back();
  const std::unique_ptr<JsonForm> form = JsonForm::of(documents.type().id);
  RecordFiller filler(*form, call.context.zone);
  const bool is_set = call.result.is_array();
  Vector result(call.result, call.size);
  std::string out;
  for (size_t row = 0; row < call.size; ++row, out.clear()) {
    const Item base = call.args.size() == 2 ? call.args[0].item(row) : std::nullopt;
    if (documents.is_null(row)) {
      result.set_item(row, is_set ? std::nullopt : base);
      continue;
    }
    const Stored document = form->checked(documents.stored(row));
    is_set ? filler.append_rows(out, call.result.element_type(), document, base)
           : filler.append_row(out, call.result, document, base);
    result.set_item(row, out);
  }
  return result;
}

void refine_records(Binding& binding) {
  const bool has_base = binding.args.size() == 2;
  if (has_base && binding.types[0].id != kRow)
    throw Error(SqlState::kDatatypeMismatch, "the first argument must be a row");
  const bool has_fields = has_base && !binding.types[0].children().empty();
  if (!has_fields && !binding.columns) {
    throw Error(has_base ? SqlState::kFeatureNotSupported : SqlState::kSyntaxError,
                "could not determine the row type of the result")
        .hint("Call the function in FROM, with a column definition list.");
  }
  const Type row = has_fields ? binding.types[0] : *binding.columns;
  binding.result = binding.result.is_array() ? Type::array_of(row) : row;
  binding.kernel = [ignores_base = has_base && !has_fields](const Call& call) {
    return fill_records({call.args.subspan(ignores_base ? 1 : 0), call.size, call.result, call.context});
  };
}

}  // namespace

void add_json_records(Registry& registry) {
  constexpr Traits kLenient{.strict = false};
  for (const TypeId type : kJsonTypes) {
    const auto name = [&](std::string_view rest) { return json_function_name(type, rest); };
    registry.add(name("populate_record"), "`(row, object)`: the row, with the object's values in its fields",
                 {refined({kAny, type}, kRow, refine_records, kLenient)});
    registry.add(name("populate_recordset"), "`(row, array)`: such a row for each object of an array",
                 {refined({kAny, type}, kArray, refine_records, kLenient)}, FunctionKind::kSet);
    registry.add(name("to_record"), "an object as a row, whose columns follow `AS`",
                 {refined({type}, kRow, refine_records)});
    registry.add(name("to_recordset"), "such a row for each object of an array",
                 {refined({type}, kArray, refine_records)}, FunctionKind::kSet);
  }
}

}  // namespace tenon::expression
