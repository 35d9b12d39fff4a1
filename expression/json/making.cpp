// The functions that make a json or a jsonb. Each writes text, which is then read if a jsonb is wanted.
#include "expression/families.h"
#include "expression/json/helpers.h"
#include "types/json/strings.h"
#include "types/json/to_json.h"

namespace tenon::expression {
namespace {

using enum TypeId;

using TextMaker = void (*)(std::string& out, const Call& call, size_t row);

Overload maker(std::initializer_list<TypeId> parameters, TypeId type, TextMaker make, bool is_strict = true) {
  const Kernel kernel = [=](const Call& call) {
    JsonReader reader;
    return map_row_numbers({is_strict ? call.args : std::span<const Vector>(), call.size, call.result, call.context},
                           [&](size_t row) {
                             std::string text;
                             make(text, call, row);
                             return json_value(type, std::move(text), reader);
                           });
  };
  return overload(parameters, type, kernel, {.strict = is_strict});
}

std::vector<Overload> of_any_values(TypeId type, TextMaker make) {
  Overload some = maker({kAny}, type, make, false);
  some.variadic = true;
  return {maker({}, type, make, false), some};
}

void write_value(std::string& out, const Call& call, size_t row) {
  const bool is_pretty = call.args.size() > 1 && call.args[1].data<uint8_t>()[row] != 0;
  append_json(out, call.args[0].type(), call.args[0].item(row), call.context.zone, is_pretty ? ",\n " : ",");
}

void write_array(std::string& out, const Call& call, size_t row) {
  out += '[';
  for (const Vector& arg : call.args) {
    append_json(out += out.size() > 1 ? ", " : "", arg.type(), arg.item(row), call.context.zone);
    check_json_size(out.size());
  }
  out += ']';
}

// `out` holds the object so far.
void write_member(std::string& out, const Type& key_type, Item key, const Type& type, Item value,
                  const TimeZone& zone) {
  if (!key) throw Error(SqlState::kNullValueNotAllowed, "null value not allowed for object key");
  append_json_key(out += out.size() > 1 ? ", " : "", key_type, *key, zone);
  append_json(out += " : ", type, value, zone);
  check_json_size(out.size());
}

void write_object(std::string& out, const Call& call, size_t row) {
  if (call.args.size() % 2 != 0) {
    throw Error(SqlState::kInvalidParameterValue, "argument list must have even number of elements")
        .hint("Give a key, its value, the next key, and so on.");
  }
  out += '{';
  for (size_t i = 0; i < call.args.size(); i += 2) {
    const Vector& keys = call.args[i];
    const Vector& values = call.args[i + 1];
    if (keys.is_null(row)) throw Error(SqlState::kInvalidParameterValue, "argument {}: key must not be null", i + 1);
    write_member(out, keys.type(), keys.item(row), values.type(), values.item(row), call.context.zone);
  }
  out += '}';
}

void require_shape(bool holds, std::string_view fault) {
  if (!holds) throw Error(SqlState::kArraySubscriptError, "{}", fault);
}

void write_object_of_pairs(std::string& out, const Call& call, size_t row) {
  const ArrayView pairs(call.args[0].stored(row));
  require_shape(pairs.dimensions().size() <= 2, "wrong number of array subscripts");
  require_shape(pairs.dimensions().size() < 2 || pairs.dimensions()[1].length == 2, "array must have two columns");
  require_shape(pairs.size() % 2 == 0, "array must have even number of elements");
  out += '{';
  for (size_t i = 0; i < pairs.size(); i += 2) write_member(out, kText, pairs[i], kText, pairs[i + 1], {});
  out += '}';
}

void write_object_of_arrays(std::string& out, const Call& call, size_t row) {
  const ArrayView keys(call.args[0].stored(row));
  const ArrayView values(call.args[1].stored(row));
  require_shape(keys.dimensions().size() <= 1 && keys.dimensions().size() == values.dimensions().size(),
                "wrong number of array subscripts");
  require_shape(keys.size() == values.size(), "mismatched array dimensions");
  out += '{';
  for (size_t i = 0; i < keys.size(); ++i) write_member(out, kText, keys[i], kText, values[i], {});
  out += '}';
}

class NullStripper final : public JsonReader::Visitor {
 public:
  explicit NullStripper(std::string& out) : out_(out) {}

  void open(JsonKind kind) override {
    start_value();
    out_ += kind == JsonKind::kArray ? '[' : '{';
  }
  void close(JsonKind kind) override { out_ += kind == JsonKind::kArray ? ']' : '}'; }
  void key(std::string_view token) override { key_ = unquoted_json(token, scratch_); }
  void scalar(std::string_view token) override {
    if (key_ && token == "null") return key_.reset();
    start_value();
    token.starts_with('"') ? append_json_string(out_, unquoted_json(token, scratch_)) : void(out_ += token);
  }

 private:
  void start_value() {
    if (!out_.empty() && out_.back() != '[' && out_.back() != '{') out_ += ',';
    if (!key_) return;
    append_json_string(out_, *key_);
    out_ += ':';
    key_.reset();
  }

  std::string& out_;
  std::optional<std::string> key_;  // of the next value
  std::string scratch_;
};

Vector strip_nulls(const Call& call) {
  const std::unique_ptr<JsonForm> form = JsonForm::of(call.result.id);
  JsonReader reader;
  return map_row_numbers(call, [&](size_t row) {
    std::string text;
    NullStripper stripper(text);
    reader.walk(form->json(call.args[0].stored(row)), stripper);
    return json_value(call.result.id, std::move(text), reader);
  });
}

std::string indented(std::string_view stored) {
  std::string text;
  Jsonb(stored).print_indented(text);
  return text;
}

std::vector<Overload> of_nested(TypeId wanted) {
  Overload full = maker({wanted == kRow ? kAny : wanted, kBoolean}, kJson, write_value);
  full.refine = [wanted](Binding& binding) {
    if (binding.types[0].id != wanted)
      throw Error(SqlState::kUndefinedFunction, "function row_to_json({}) does not exist",
                  binding.types[0].base_name());
  };
  return with_optional(1, full);
}

}  // namespace

void add_json_making(Registry& registry) {
  for (const TypeId type : kJsonTypes) {
    const auto name = [&](std::string_view rest) { return json_function_name(type, rest); };
    registry.add(fmt::format("to_{}", Type(type).base_name()), "any value as JSON; a row becomes an object",
                 {maker({kAny}, type, write_value)});
    registry.add(name("build_array"), "an array of its arguments", of_any_values(type, write_array));
    registry.add(name("build_object"), "`(key, value, …)`: an object", of_any_values(type, write_object));
    registry.add(name("object"), "an object from an array of keys and values, or from an array of each",
                 {with_text_arrays(maker({kArray}, type, write_object_of_pairs)),
                  with_text_arrays(maker({kArray, kArray}, type, write_object_of_arrays))});
    registry.add(name("strip_nulls"), "without the members of objects whose value is `null`",
                 {overload({type}, type, Kernel(strip_nulls))});
  }
  registry.add("array_to_json", "`(array [, with line breaks])`: as `to_json`", of_nested(kArray));
  registry.add("row_to_json", "`(row [, with line breaks])`: as `to_json`", of_nested(kRow));
  registry.add("jsonb_pretty", "as indented text", {overload({kJsonb}, kText, indented)});
}

}  // namespace tenon::expression
