// Arrays to and from text.
#include "core/array.h"
#include "core/cast_parts.h"
#include "core/error.h"
#include "core/names.h"
#include "core/object_name.h"
#include "core/parse.h"

namespace tenon {
namespace {

Error malformed_array(std::string_view text) {
  return {SqlState::kInvalidTextRepresentation, "malformed array literal: \"{}\"", text.size() > 200 ? "…" : text};
}

// One element, up to the comma or brace after it.
Value take_array_element(std::string_view& rest, std::string_view whole) {
  count_work();
  take_while(rest, is_blank);
  if (rest.starts_with('{')) throw not_supported("an array of more than one dimension");
  const bool quoted = take_char(rest, '"');
  std::string text;
  size_t kept = 0;  // without the blanks at its end
  bool escaped = false;
  while (quoted ? !take_char(rest, '"') : !rest.starts_with(',') && !rest.starts_with('}')) {
    count_work();
    const bool literal = take_char(rest, '\\');
    if (rest.empty() || (!quoted && !literal && (rest[0] == '"' || rest[0] == '{'))) throw malformed_array(whole);
    escaped |= literal;
    text += rest[0];
    if (quoted || literal || !is_blank(rest[0])) kept = text.size();
    rest.remove_prefix(1);
  }
  take_while(rest, is_blank);
  text.resize(kept);
  if (!quoted && text.empty()) throw malformed_array(whole);
  return !quoted && !escaped && ascii_lower(text) == "null" ? Value::null(TypeId::kText) : Value::text(text);
}

Vector parse_array_texts(std::string_view text, TypeId kind) {
  std::string_view rest = trim_blanks(text);
  std::vector<Value> elements;
  if (kind == TypeId::kVector) {
    for (; !rest.empty(); take_while(rest, is_blank)) {
      count_work();
      elements.push_back(Value::text(take_while(rest, [](char c) { return !is_blank(c); })));
    }
    return Vector::from_values(TypeId::kText, elements);
  }
  if (rest.starts_with('[')) throw not_supported("an array with stated bounds");
  if (!take_char(rest, '{')) throw malformed_array(text);
  take_while(rest, is_blank);
  if (!rest.starts_with('}')) {
    do {
      elements.push_back(take_array_element(rest, text));
    } while (take_char(rest, ','));
  }
  if (rest != "}") throw malformed_array(text);
  return Vector::from_values(TypeId::kText, elements);
}

// Inside quotes, an array puts a backslash before a quote or backslash, and a record doubles it.
void append_quoted_if_needed(std::string& out, std::string_view text, bool in_record) {
  std::string_view rest = text;
  take_while(rest, [&](char c) {
    const bool is_bracket = in_record ? c == '(' || c == ')' : c == '{' || c == '}';
    return !is_bracket && c != ',' && c != '"' && c != '\\' && !is_blank(c);
  });
  const bool plain = rest.empty() && !text.empty() && (in_record || text.size() != 4 || ascii_lower(text) != "null");
  if (plain) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) {
    count_work();
    if (c == '"' || c == '\\') out += in_record ? c : '\\';
    out += c;
  }
  out += '"';
}

}  // namespace

void append_array_text(std::string& out, std::string_view array, Type type, const TimeZone& zone) {
  const bool is_entry = type.id == TypeId::kArrayEntry;
  const bool is_vector = type.id == TypeId::kVector;
  const Vector elements = array_elements(is_entry ? name_of_object(array) : array, type.element_type());
  if (type.id == TypeId::kArray && first_subscript(array) == 0) out += fmt::format("[0:{}]=", elements.size() - 1);
  if (!is_vector) out += is_entry ? '(' : '{';
  std::string text;
  for (size_t i = 0; i < elements.size(); ++i, text.clear()) {
    count_work();
    if (i > 0) out += is_vector ? ' ' : ',';
    if (elements.is_null(i)) {
      out += is_entry ? "" : "NULL";
    } else {
      append_text(text, elements, i, zone);
      append_quoted_if_needed(out, text, is_entry);
    }
  }
  if (!is_vector) out += is_entry ? fmt::format(",{})", oid_of_object(array)) : "}";
}

Vector cast_to_array(const Vector& input, Type to, const CastOptions& options) {
  Vector result(to, input.size());
  const bool from_array = input.type().is_array();
  cast_parts::convert_rows<Text, Text>(input, result, [&](const Text& text) {
    const Vector elements =
        from_array ? array_elements(text.view(), input.type().element_type()) : parse_array_texts(text.view(), to.id);
    Type stored = to;
    if (from_array && first_subscript(text.view()) == 0) stored.id = TypeId::kVector;
    return result.store(make_array(stored, cast(elements, to.element_type(), options)).string());
  });
  return result;
}

Type exact_numeric_array_type(std::string_view text) {
  const Vector elements = parse_array_texts(text, TypeId::kArray);
  int scale = 0;
  int whole_digits = 1;
  for (size_t i = 0; i < elements.size(); ++i) {
    count_work();
    if (elements.is_null(i)) continue;
    const std::optional<Value> number = parse_exact_numeric(elements.data<Text>()[i].view());
    if (!number) cast_parts::throw_out_of_range(Type::numeric(Type::kMaxPrecision, 0));
    scale = std::max<int>(scale, number->type().scale);
    whole_digits = std::max(whole_digits, number->type().precision - number->type().scale);
  }
  return Type::array_of(Type::numeric(std::min(whole_digits + scale, Type::kMaxPrecision), scale));
}

}  // namespace tenon
