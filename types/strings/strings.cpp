// text, varchar, char, a literal of no type, bytea and uuid.
#include "types/strings/strings.h"

#include "types/binary.h"
#include "types/strings/bytes.h"

namespace tenon {
namespace {

constexpr UInt128 kUuidFlip = UInt128{1} << 127;

void parse_string(const Type& type, std::string_view text, const CastOptions& options, std::string& out) {
  const auto [kept, blanks] = fit_to_length(text, type, options.is_explicit);
  out.append(kept).append(blanks, ' ');
}

void copy_bytes(const Type& /*type*/, Stored value, std::string& out) { out += value; }

Type modified_string(TypeId id, std::span<const int> modifiers) {
  constexpr int kMaxLength = 10'485'760;
  if (modifiers.empty()) return id;
  if (modifiers.size() > 1 || modifiers[0] < 1 || modifiers[0] > kMaxLength) {
    throw Error(SqlState::kInvalidParameterValue, "length for type {} must be between 1 and {}", Type(id).base_name(),
                kMaxLength);
  }
  return Type::sized(id, modifiers[0]);
}

constexpr TypeOperations with_string_forms(TypeOperations operations, bool has_length) {
  operations.parse = parse_string;
  operations.print = [](const Type&, Stored value, const TimeZone&, std::string& out) { out += value; };
  operations.to_binary = copy_bytes;
  operations.from_binary = [](const Type& type, BinaryInput& input, std::string& out) {
    parse_string(type, input.text(), {.is_explicit = false}, out);
  };
  if (has_length) operations.modified = modified_string;
  return operations;
}

void parse_byte_string(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  std::string bytes;
  if (parse_bytea(text, bytes) != Parsed::kOk) {
    if (!text.starts_with("\\x")) throw_bad_input(Parsed::kBadSyntax, type, text);
    throw Error(SqlState::kInvalidParameterValue, "invalid hexadecimal data: \"{}\"", shown_text(text));
  }
  out += bytes;
}

void parse_uuid_value(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  Int128 value = 0;
  if (const Parsed status = parse_uuid(text, value); status != Parsed::kOk) throw_bad_input(status, type, text);
  append_stored(out, value);
}

}  // namespace

std::pair<std::string_view, size_t> fit_to_length(std::string_view text, const Type& type, bool may_cut) {
  const auto length = static_cast<size_t>(type.length);
  if (length == 0 || (type.id != TypeId::kChar && text.size() <= length)) return {text, 0};
  size_t characters = 0;
  size_t size = 0;
  for (; size < text.size(); count_turn(size++)) {
    if ((text[size] & 0xC0) == 0x80) continue;
    if (characters == length) break;
    ++characters;
  }
  if (!may_cut && text.find_first_not_of(' ', size) != std::string_view::npos)
    throw Error(SqlState::kStringDataRightTruncation, "value too long for type {}", type.name());
  return {text.substr(0, size), type.id == TypeId::kChar ? length - characters : 0};
}

extern constexpr TypeOperations kUnknownType =
    with_string_forms({"unknown", "unknown", "", Storage::kText, 705, 0, -2, 'X'}, false);
extern constexpr TypeOperations kTextType =
    with_string_forms({"text", "text", "name", Storage::kText, 25, 1009, -1, 'S'}, false);
extern constexpr TypeOperations kVarcharType =
    with_string_forms({"character varying", "varchar", "", Storage::kText, 1043, 1015, -1, 'S'}, true);
extern constexpr TypeOperations kCharType =
    with_string_forms({"character", "bpchar", "char", Storage::kText, 1042, 1014, -1, 'S'}, true);
extern constexpr TypeOperations kByteaType{
    "bytea",
    "bytea",
    "",
    Storage::kText,
    17,
    1001,
    -1,
    'U',
    parse_byte_string,
    [](const Type&, Stored value, const TimeZone&, std::string& out) { append_bytea(out, value); },
    copy_bytes,
    [](const Type&, BinaryInput& input, std::string& out) { out += input.take(input.left()); }};
extern constexpr TypeOperations kUuidType{
    "uuid",
    "uuid",
    "",
    Storage::kInt128,
    2950,
    2951,
    16,
    'U',
    parse_uuid_value,
    [](const Type&, Stored value, const TimeZone&, std::string& out) { append_uuid(out, load_stored<Int128>(value)); },
    [](const Type&, Stored value, std::string& out) { put_big_endian(out, load_stored<UInt128>(value) ^ kUuidFlip); },
    [](const Type&, BinaryInput& input, std::string& out) { append_stored(out, input.number<UInt128>() ^ kUuidFlip); }};

}  // namespace tenon
