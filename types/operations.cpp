#include "types/operations.h"

#include "types/binary.h"
#include "types/numbers/scaled.h"

namespace tenon {

// It cuts between characters.
std::string_view shown_text(std::string_view text) {
  size_t size = std::min<size_t>(text.size(), 200);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

void throw_bad_input(Parsed status, const Type& type, std::string_view whole_text) {
  using enum TypeId;
  const std::string_view text = shown_text(whole_text);
  const bool temporal = type.operations().category == 'D' || type.id == kInterval;
  const std::string_view name = type.id == kTime || type.id == kTimestamp ? type.internal_name() : type.base_name();
  if (status == Parsed::kUnsupported)
    throw not_supported(fmt::format("\"{}\" as a value of type {}", text, type.name()));
  if (status == Parsed::kBadSyntax) {
    throw Error(temporal ? SqlState::kInvalidDatetimeFormat : SqlState::kInvalidTextRepresentation,
                "invalid input syntax for type {}: \"{}\"", name, text);
  }
  if (type.id == kNumeric) throw_out_of_range(type);
  if (type.id == kInterval) {
    throw Error(SqlState::kIntervalFieldOverflow, "interval field value out of range: \"{}\"", text);
  }
  if (temporal) throw Error(SqlState::kDatetimeFieldOverflow, "date/time field value out of range: \"{}\"", text);
  throw Error(SqlState::kNumericValueOutOfRange, "{}\"{}\" is out of range for type {}",
              type.is_integer() ? "value " : "", text, name);
}

void require_utf8(std::string_view text) {
  if (const size_t at = find_invalid_utf8(text); at != std::string_view::npos) {
    throw Error(SqlState::kCharacterNotInRepertoire, "invalid byte sequence for encoding \"UTF8\": 0x{:02x}",
                static_cast<uint8_t>(text[at]));
  }
}

void check_value_size(size_t bytes) {
  if (bytes > Text::kMaxSize) throw Error(SqlState::kProgramLimitExceeded, "a value is longer than 1 GB");
}

void BinaryInput::refuse() { throw Error(SqlState::kInvalidBinaryRepresentation, "incorrect binary data format"); }

std::string_view BinaryInput::text() {
  require_utf8(rest_);
  return take(left());
}

void append_binary_field(std::string& out, const Type& type, Item value) {
  const size_t start = out.size();
  put_big_endian<int32_t>(out, -1);
  if (!value) return;
  type.operations().to_binary(type, *value, out);
  check_value_size(out.size() - start);
  write_big_endian(&out[start], static_cast<uint32_t>(out.size() - start - sizeof(int32_t)));
}

void read_binary(const Type& type, std::string_view bytes, std::string& out) {
  BinaryInput input(bytes);
  type.operations().from_binary(type, input, out);
  BinaryInput::require(input.left() == 0);
}

}  // namespace tenon
