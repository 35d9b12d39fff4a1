// The functions that fill rows from JSON objects, field by field of the same name.
#include "expression/families.h"
#include "expression/json/form.h"

namespace tenon::expression {
namespace {

using enum TypeId;

class RecordFiller {
 public:
  RecordFiller(JsonForm& form, const TimeZone& zone) : form_(form), options_{zone, false} {}

  // The fields that `object` lacks are those of `base`.
  void append_row(std::string& out, const Type& type, Stored object, Item base) {
    require_kind(form_.kind(object), JsonKind::kObject, "a function that fills a row");
    const std::span<const Type> types = type.children();
    Packer fields;
    for (size_t i = 0; i < types.size(); ++i) {
      const Item before = base ? PackedItems(*base, types.size())[i] : std::nullopt;
      const Item given = form_.field(object, type.detail().names[i]);
      given ? add(fields, types[i], *given, before) : fields.add(before);
    }
    fields.append_to(out);
  }

  void append_rows(std::string& out, const Type& type, Stored array, Item base) {
    require_kind(form_.kind(array), JsonKind::kArray, "a function that fills rows");
    Packer rows;
    for (const JsonForm::Member& element : form_.members(array))
      rows.add_by([&](std::string& values) { append_row(values, type, element.value, base); });
    append_array(out, type, rows);
  }

 private:
  struct Elements {
    Packer values;
    Dimensions dimensions;
    bool has_all_dimensions = false;
  };

  void add(Packer& items, const Type& type, Stored value, Item base) {
    count_work(value.size() + 16);
    const JsonKind kind = form_.kind(value);
    if (kind == JsonKind::kNull) return items.add({});
    items.add_by([&](std::string& out) {
      if (type.id == kRow && kind != JsonKind::kString) return append_row(out, type, value, base);
      if (type.id == kArray && kind != JsonKind::kString) {
        Elements elements;
        collect(elements, type.element_type(), value, 0);
        if (elements.values.size() > 0) append_array(out, type.element_type(), elements.values, elements.dimensions);
        return;
      }
      type.operations().parse(type, type.is_json() ? form_.json(value) : *form_.text(value), options_, out);
    });
  }

  // The first element at each level says whether there is another level.
  void collect(Elements& elements, const Type& type, Stored array, size_t level) {
    if (form_.kind(array) != JsonKind::kArray) throw Error(SqlState::kInvalidTextRepresentation, "expected JSON array");
    const std::vector<JsonForm::Member> members = form_.members(array);
    if (!elements.has_all_dimensions) {
      check_dimension_count(level + 1);
      elements.dimensions.push_back({1, static_cast<int32_t>(members.size())});
      elements.has_all_dimensions = members.empty() || form_.kind(members[0].value) != JsonKind::kArray;
    }
    if (elements.dimensions[level].length != std::ssize(members)) {
      throw Error(SqlState::kInvalidTextRepresentation, "malformed JSON array")
          .detail("Multidimensional arrays must have sub-arrays with matching dimensions.");
    }
    const bool is_innermost = elements.has_all_dimensions && level + 1 == elements.dimensions.size();
    for (const JsonForm::Member& member : members)
      is_innermost ? add(elements.values, type, member.value, {}) : collect(elements, type, member.value, level + 1);
  }

  JsonForm& form_;
  CastOptions options_;
};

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
