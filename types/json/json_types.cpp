// json, which is stored as the text that was given, and jsonb.
#include "core/statement_context.h"
#include "types/binary.h"
#include "types/json/parser_room.h"
#include "types/json/reader.h"

namespace tenon {
namespace {

constexpr char kJsonbBinaryVersion = 1;

constexpr size_t kShortJsonBytes = 4096;

// Making these takes longer than reading a short text. They outlive the statement, and never grow.
struct ShortTextReaders {
  ShortTextReaders() {
    reader.check("[" + std::string(kShortJsonBytes, ' ') + "]");
    make_room(strict, kShortJsonBytes, kMaxJsonDepth);
    if (document.allocate(kShortJsonBytes) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  static ShortTextReaders& of_thread() {
    thread_local std::unique_ptr<ShortTextReaders> kept;
    if (!kept) {
      const PoolScope scope(MemoryPool::process());
      kept = std::make_unique<ShortTextReaders>();
    }
    return *kept;
  }

  // It is the quicker, but refuses some valid JSON, such as a number that no double holds.
  bool strict_parser_takes(std::string_view text) {
    count_work(text.size());
    text.copy(padded.data(), text.size());
    return strict.parse_into_document(document, padded.data(), text.size(), false).error() == simdjson::SUCCESS;
  }

  JsonReader reader;
  simdjson::dom::parser strict;
  simdjson::dom::document document;
  std::array<char, kShortJsonBytes + simdjson::SIMDJSON_PADDING> padded{};
};

void check_json(std::string_view text) {
  if (text.size() > kShortJsonBytes) return JsonReader().check(text);
  ShortTextReaders& readers = ShortTextReaders::of_thread();
  if (!readers.strict_parser_takes(text)) readers.reader.check(text);
}

void parse_json(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  if (type.id == TypeId::kJson) {
    check_json(text);
    out += text;
  } else if (text.size() > kShortJsonBytes) {
    JsonReader().append_jsonb(out, text);
  } else {
    ShortTextReaders::of_thread().reader.append_jsonb(out, text);
  }
}

void print_json(const Type& type, Stored value, const TimeZone& /*zone*/, std::string& out) {
  type.id == TypeId::kJsonb ? Jsonb(value).print(out) : void(out += value);
}

void json_to_binary(const Type& type, Stored value, std::string& out) {
  if (type.id == TypeId::kJsonb) out += kJsonbBinaryVersion;
  print_json(type, value, {}, out);
}

void json_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  if (type.id == TypeId::kJsonb) BinaryInput::require(input.number<char>() == kJsonbBinaryVersion);
  parse_json(type, input.text(), {}, out);
}

// In PostgreSQL an empty array comes before every scalar, unless it lies within another value.
void jsonb_key(const Type& /*type*/, Stored stored, std::string& out) {
  const Jsonb value(stored);
  value.is_array() && value.size() == 0 ? out.push_back('\0') : value.append_key(out);
}

void convert_json(const Type& from, Stored value, const Type& to, const CastOptions& options, std::string& out) {
  from.id == TypeId::kJson ? parse_json(to, value, options, out) : Jsonb(value).print(out);
}

void convert_jsonb_scalar(const Type& /*from*/, Stored stored, const Type& to, const CastOptions& options,
                          std::string& out) {
  const Jsonb value(stored);
  if (value.kind() != (to.id == TypeId::kBoolean ? JsonKind::kBoolean : JsonKind::kNumber)) {
    throw Error(SqlState::kInvalidParameterValue, "cannot cast jsonb {} to type {}",
                value.kind() == JsonKind::kNumber ? "numeric" : name_of(value.kind()), to.base_name());
  }
  if (!to.is_integer() || value.text().find('.') == std::string_view::npos)
    return to.operations().parse(to, value.text(), options, out);
  const Type numeric = TypeId::kPlainNumeric;
  std::string number;
  numeric.operations().parse(numeric, value.text(), options, number);
  numeric.operations().conversion(numeric, to).convert(numeric, number, to, options, out);
}

Conversion jsonb_conversion(const Type& from, const Type& to) {
  if (from.id == TypeId::kJson || to.id == TypeId::kJson) return {CastContext::kAssignment, convert_json};
  if (to.id == TypeId::kBoolean || to.is_number() || to.is_numeric())
    return {CastContext::kExplicit, convert_jsonb_scalar};
  return {};
}

}  // namespace

extern constexpr TypeOperations kJsonType{.name = "json",
                                          .internal_name = "json",
                                          .oid = 114,
                                          .array_oid = 199,
                                          .parse = parse_json,
                                          .print = print_json,
                                          .to_binary = json_to_binary,
                                          .from_binary = json_from_binary,
                                          .is_comparable = false,
                                          .check = check_json};
extern constexpr TypeOperations kJsonbType{.name = "jsonb",
                                           .internal_name = "jsonb",
                                           .oid = 3802,
                                           .array_oid = 3807,
                                           .parse = parse_json,
                                           .print = print_json,
                                           .to_binary = json_to_binary,
                                           .from_binary = json_from_binary,
                                           .key = jsonb_key,
                                           .conversion = jsonb_conversion};

}  // namespace tenon
