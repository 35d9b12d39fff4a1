// Casts to and from text, and the printing of values.

#include "types/numbers/scaled.h"
#include "types/strings/strings.h"
#include "vector/cast_parts.h"

namespace tenon {
namespace {

using enum TypeId;

Vector print_rows(const Vector& input, const TimeZone& zone) {
  Vector result(kText, input.size());
  std::string text;
  for (size_t row = 0; row < input.size(); ++row) {
    if (input.is_null(row)) {
      result.set_null(row);
      continue;
    }
    text.clear();
    if (input.type().id == kBoolean) {
      text = input.data<uint8_t>()[row] != 0 ? "true" : "false";
    } else {
      append_text(text, input, row, zone);
    }
    result.mutable_data<Text>()[row] = result.store(text);
  }
  return result;
}

Vector fit_strings(const Vector& input, Type to, bool may_cut) {
  const bool unpad = input.type().id == kChar && to.id != kChar;
  if (!unpad && to.length == 0) return input.retyped(to);
  Vector result(to, input.size());
  result.keep_text_of(input);
  std::string padded;
  cast_parts::convert_rows<Text, Text>(input, result, [&](const Text& stored) {
    std::string_view text = stored.view();
    if (unpad) text = text.substr(0, text.find_last_not_of(' ') + 1);
    const auto [kept, blanks] = fit_to_length(text, to, may_cut);
    return blanks > 0 ? result.store(padded.assign(kept).append(blanks, ' ')) : Text(kept);
  });
  return result;
}

}  // namespace

Vector cast_parts::to_string(const Vector& input, Type to, const CastOptions& options) {
  const bool is_text = input.type().is_string() || input.type().id == kUnknown;
  return fit_strings(is_text ? input : print_rows(input, options.zone), to, options.is_explicit);
}

void append_text(std::string& out, const Vector& vector, size_t row, const TimeZone& zone) {
  vector.type().operations().print(vector.type(), vector.stored(row), zone, out);
}

std::string to_text(const Value& value, const TimeZone& zone) {
  std::string text;
  value.type().operations().print(value.type(), value.stored(), zone, text);
  return text;
}

std::optional<Value> parse_exact_numeric(std::string_view text) {
  const std::optional<NumberText> number = split_number(text);
  Int128 scaled = 0;
  if (!number) return std::nullopt;
  const int64_t scale = std::max<int64_t>(static_cast<int64_t>(number->fraction.size()) - number->exponent, 0);
  if (scale > Type::kMaxPrecision) return std::nullopt;
  Type type = Type::numeric(Type::kMaxPrecision, static_cast<int>(scale));
  if (parse_numeric(text, type, scaled) != Parsed::kOk) return std::nullopt;
  while (type.precision > std::max<int64_t>(scale, 1) && fits_precision(scaled, type.precision - 1)) --type.precision;
  return Value::numeric(type, scaled);
}

}  // namespace tenon
