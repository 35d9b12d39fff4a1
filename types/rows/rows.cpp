// Rows as values. A row is stored as the PackedItems of its fields.
#include "types/key.h"
#include "types/packed.h"
#include "types/rows/composite.h"

namespace tenon {
namespace {

[[noreturn]] void refuse_row_text(std::string_view text, std::string_view why) {
  throw Error(SqlState::kInvalidTextRepresentation, "malformed record literal: \"{}\"", shown_text(text))
      .detail("{}", why);
}

// Up to the comma or bracket after it. False where the text ends first.
bool take_field_text(std::string_view& rest, std::string& text) {
  for (bool is_quoted = false; !rest.empty(); rest.remove_prefix(1)) {
    count_work();
    if (!is_quoted && (rest[0] == ',' || rest[0] == ')')) return true;
    if (rest[0] == '\\' || (is_quoted && rest.starts_with("\"\""))) {
      rest.remove_prefix(1);
      if (rest.empty()) break;
      text += rest[0];
    } else {
      rest[0] == '"' ? void(is_quoted = !is_quoted) : void(text += rest[0]);
    }
  }
  return false;
}

void parse_row(const Type& type, std::string_view whole, const CastOptions& options, std::string& out) {
  std::string_view rest = whole;
  take_while(rest, is_blank);
  if (!take_char(rest, '(')) refuse_row_text(whole, "Missing left parenthesis.");
  Packer fields;
  std::string text;
  for (const Type& field : type.children()) {
    if (fields.size() > 0 && !take_char(rest, ',')) refuse_row_text(whole, "Too few columns.");
    const bool is_null = rest.starts_with(',') || rest.starts_with(')');
    text.clear();
    if (!take_field_text(rest, text)) refuse_row_text(whole, "Unexpected end of input.");
    // No cast cuts a text to the length of a field.
    const auto parse = [&](std::string& values) {
      field.operations().parse(field, text, {options.zone, false}, values);
    };
    is_null ? fields.add({}) : fields.add_by(parse);
  }
  if (!take_char(rest, ')')) refuse_row_text(whole, "Too many columns.");
  if (!trim_blanks(rest).empty()) refuse_row_text(whole, "Junk after right parenthesis.");
  fields.append_to(out);
}

void append_field_text(std::string& out, std::string_view text) {
  std::string_view rest = text;
  take_while(rest, [](char c) { return c != '(' && c != ')' && c != ',' && c != '"' && c != '\\' && !is_blank(c); });
  const bool is_quoted = text.empty() || !rest.empty();
  if (is_quoted) out += '"';
  for (const char c : text) {
    count_work();
    out.append(c == '"' || c == '\\' ? 2 : 1, c);
  }
  if (is_quoted) out += '"';
}

void print_row(const Type& type, Stored value, const TimeZone& zone, std::string& out) {
  const std::span<const Type> types = type.children();
  const PackedItems fields(value, types.size());
  const size_t start = out.size();
  out += '(';
  std::string text;
  for (size_t i = 0; i < types.size(); ++i, text.clear()) {
    if (i > 0) out += ',';
    if (!fields[i]) continue;
    types[i].operations().print(types[i], *fields[i], zone, text);
    append_field_text(out, text);
    check_value_size(out.size() - start);
  }
  out += ')';
}

void row_to_binary(const Type& type, Stored value, std::string& out) {
  const std::span<const Type> types = type.children();
  const PackedItems fields(value, types.size());
  put_big_endian<int32_t>(out, types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    put_big_endian(out, types[i].oid());
    append_binary_field(out, types[i], fields[i]);
  }
}

void row_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  BinaryInput::require(input.number<uint32_t>() == type.children().size());
  Packer fields;
  for (const Type& field : type.children()) {
    input.number<uint32_t>();  // the OID of its type
    const std::optional<std::string_view> bytes = input.field();
    bytes ? fields.add_by([&](std::string& values) { read_binary(field, *bytes, values); }) : fields.add({});
  }
  fields.append_to(out);
}

void row_key(const Type& type, Stored value, std::string& out) {
  const std::span<const Type> types = type.children();
  const PackedItems fields(value, types.size());
  for (size_t i = 0; i < types.size(); ++i) append_item_key(out, types[i], fields[i]);
}

}  // namespace

Type make_composite_type(const std::string& name, const Type& row) {
  return {TypeId::kRow,
          {row.detail().children, row.detail().names, name, name, row.operations().oid, row.operations().array_oid}};
}

extern constexpr TypeOperations kRowType{"record", "record", "",        Storage::kText, 2249,          2287,
                                         -1,       'P',      parse_row, print_row,      row_to_binary, row_from_binary,
                                         row_key};

}  // namespace tenon
