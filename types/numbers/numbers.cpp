// boolean, the integers, the floats, numeric(p,s) and oid.
#include "core/print.h"
#include "types/binary.h"
#include "types/numbers/numeric_groups.h"
#include "types/numbers/scaled.h"

namespace tenon {
namespace {

void require_number(Parsed status, const Type& type, std::string_view text) {
  if (status != Parsed::kOk) throw_bad_input(status, type, text);
}

void parse_flag(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  bool value = false;
  require_number(parse_boolean(text, value), type, text);
  out += static_cast<char>(value);
}

template <typename T>
void parse_number(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  T value = 0;
  if constexpr (std::is_floating_point_v<T>) {
    require_number(parse_float(text, value), type, text);
  } else {
    int64_t wide = 0;
    require_number(parse_integer(text, wide), type, text);
    value = static_cast<T>(wide);
    if (value != wide) throw_bad_input(Parsed::kOutOfRange, type, text);
  }
  append_stored(out, value);
}

template <typename T>
void print_number(const Type& /*type*/, Stored value, const TimeZone& /*zone*/, std::string& out) {
  if constexpr (std::is_floating_point_v<T>) {
    append_float(out, load_stored<T>(value));
  } else {
    append_integer(out, load_stored<T>(value));
  }
}

template <typename T>
constexpr TypeOperations with_number_forms(TypeOperations operations) {
  operations.binary_size = sizeof(T);
  operations.category = 'N';
  operations.parse = parse_number<T>;
  operations.print = print_number<T>;
  operations.to_binary = number_to_binary<T>;
  operations.from_binary = number_from_binary<T>;
  return operations;
}

void parse_fixed(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  Int128 scaled = 0;
  require_number(parse_numeric(text, type, scaled), type, text);
  append_scaled(out, type, scaled);
}

void print_fixed(const Type& type, Stored value, const TimeZone& /*zone*/, std::string& out) {
  append_numeric(out, load_scaled(value), type.scale);
}

void fixed_to_binary(const Type& type, Stored value, std::string& out) {
  append_numeric_groups(out, load_scaled(value), type.scale);
}

void fixed_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  const NumericGroups groups(input);
  if (!groups.is_finite()) throw_bad_input(Parsed::kUnsupported, type, groups.text());
  const std::optional<Int128> scaled = groups.scaled(type.scale);
  if (!scaled || !fits_precision(*scaled, type.precision)) throw_out_of_range(type);
  append_scaled(out, type, *scaled);
}

Type modified_numeric(TypeId /*id*/, std::span<const int> modifiers) {
  constexpr int kMostDigits = 1000;
  if (modifiers.empty()) return TypeId::kPlainNumeric;
  if (modifiers.size() > 2) throw Error(SqlState::kInvalidParameterValue, "invalid NUMERIC type modifier");
  const int precision = modifiers[0];
  const int scale = modifiers.size() == 2 ? modifiers[1] : 0;
  if (precision < 1 || precision > kMostDigits)
    throw Error(SqlState::kInvalidParameterValue, "NUMERIC precision {} must be between 1 and {}", precision,
                kMostDigits);
  if (scale < -kMostDigits || scale > kMostDigits)
    throw Error(SqlState::kInvalidParameterValue, "NUMERIC scale {0} must be between -{1} and {1}", scale, kMostDigits);
  if (precision <= Type::kMaxPrecision && scale >= 0 && scale <= precision) return Type::numeric(precision, scale);
  return Type::sized(TypeId::kPlainNumeric, precision << 16 | (scale & 0x7FF));
}

// As in PostgreSQL, a negative integer stands for the OID that has its 32 bits.
void parse_oid(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  int64_t number = 0;
  require_number(parse_integer(text, number), type, text);
  if (number < INT32_MIN || number > UINT32_MAX) throw_bad_input(Parsed::kOutOfRange, type, text);
  append_stored<int64_t>(out, static_cast<uint32_t>(number));
}

}  // namespace

extern constexpr TypeOperations kBooleanType{
    "boolean",
    "bool",
    "",
    Storage::kUInt8,
    16,
    1000,
    1,
    'B',
    parse_flag,
    [](const Type&, Stored value, const TimeZone&, std::string& out) { out += value[0] != 0 ? 't' : 'f'; },
    number_to_binary<uint8_t>,
    [](const Type&, BinaryInput& input, std::string& out) { out += static_cast<char>(input.number<char>() != 0); }};
extern constexpr TypeOperations kSmallintType =
    with_number_forms<int16_t>({"smallint", "int2", "", Storage::kInt16, 21, 1005});
extern constexpr TypeOperations kIntegerType =
    with_number_forms<int32_t>({"integer", "int4", "int", Storage::kInt32, 23, 1007});
extern constexpr TypeOperations kBigintType =
    with_number_forms<int64_t>({"bigint", "int8", "", Storage::kInt64, 20, 1016});
extern constexpr TypeOperations kRealType =
    with_number_forms<float>({"real", "float4", "", Storage::kFloat, 700, 1021});
extern constexpr TypeOperations kDoubleType =
    with_number_forms<double>({"double precision", "float8", "double", Storage::kDouble, 701, 1022});
extern constexpr TypeOperations kNumericType{
    "numeric",       "numeric",         "decimal", Storage::kInt128, 1700, 1231, -1, 'N', parse_fixed, print_fixed,
    fixed_to_binary, fixed_from_binary, nullptr,   modified_numeric};
extern constexpr TypeOperations kOidType{
    "oid",
    "oid",
    "",
    Storage::kInt64,
    26,
    1028,
    4,
    'N',
    parse_oid,
    print_number<int64_t>,
    number_to_binary<uint32_t>,
    [](const Type&, BinaryInput& input, std::string& out) { append_stored<int64_t>(out, input.number<uint32_t>()); }};

}  // namespace tenon
