// A plain numeric's text, key and stored form, and its operations as a type.
//
// It is stored as a SmallDecimal if it fits one, and as the one byte of its Kind if it is not finite. Any other has
// four bytes of scale, four of sign, and its magnitude in words of eight bytes, the lowest first.
#include <charconv>
#include <cmath>

#include "core/names.h"
#include "core/print.h"
#include "types/decimal/decimal.h"
#include "types/decimal/small.h"
#include "types/numbers/numeric_groups.h"

namespace tenon {
namespace {

void append_small(std::string& out, SmallDecimal small) { out += small.text().view(); }

std::optional<SmallDecimal> as_small(Stored stored) {
  return stored.size() == SmallDecimal::kStoredSize ? std::optional(SmallDecimal::of(Text(stored))) : std::nullopt;
}

template <typename Float>
Float as_float(const Decimal& number) {
  const std::string text = number.text();
  Float value = 0;
  if (const Parsed status = parse_float(text, value); status != Parsed::kOk)
    throw_bad_input(status, sizeof(Float) == sizeof(float) ? TypeId::kReal : TypeId::kDouble, text);
  return value;
}

// A plain numeric with a `length` is a numeric(p,s) that does not fit the fixed form.
void store_within(const Type& type, const Decimal& number, std::string& out) {
  if (type.length == 0) return number.store(out);
  const auto [precision, scale] = numeric_bounds(type);
  const Decimal rounded = number.rounded(scale);
  if (!rounded.is_nan() && !rounded.is_zero() && (!rounded.is_finite() || rounded.magnitude() >= precision - scale))
    throw_out_of_range(type);
  rounded.store(out);
}

void parse_decimal(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  const std::optional<NumberText> number = split_number(text);
  if (!number || type.length != 0 || number->exponent != 0 ||
      number->whole.size() + number->fraction.size() > SmallDecimal::kDigits)
    return store_within(type, Decimal::parse(text), out);
  int64_t scaled = 0;
  for (const std::string_view part : {number->whole, number->fraction}) {
    for (const char digit : part) scaled = scaled * 10 + (digit - '0');
  }
  append_small(out, {number->negative ? -scaled : scaled, static_cast<int32_t>(number->fraction.size())});
}

void print_decimal(const Type& /*type*/, Stored value, const TimeZone& /*zone*/, std::string& out) {
  const std::optional<WideDecimal> wide = WideDecimal::of(value);
  wide ? append_numeric(out, wide->scaled, wide->scale) : Decimal::load(value).print(out);
}

void decimal_to_binary(const Type& type, Stored value, std::string& out) {
  std::string text;
  print_decimal(type, value, {}, text);
  append_numeric_groups(out, text);
}

void decimal_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  const NumericGroups groups(input);
  const std::optional<Int128> scaled =
      groups.is_finite() && type.length == 0 ? groups.scaled(groups.scale()) : std::nullopt;
  scaled ? WideDecimal{*scaled, groups.scale()}.store(out) : store_within(type, Decimal::parse(groups.text()), out);
}

void append_key_start(std::string& out, int64_t whole_digits, uint64_t flip) {
  put_big_endian<uint32_t>(out, ((kKeyOfNoWholeDigits + whole_digits) ^ flip) << 8);
  out.pop_back();
}

// Of a finite number that is not 0.
void append_key_of_digits(std::string& out, std::string_view digits, int scale, bool is_negative) {
  count_work(8 * digits.size());
  const uint64_t flip = is_negative ? UINT64_MAX : 0;
  append_key_start(out, std::ssize(digits) - scale, flip);
  digits = digits.substr(0, digits.find_last_not_of('0') + 1);
  for (size_t start = 0; start < digits.size();) {
    uint64_t group = 0;
    for (const size_t end = start + SmallDecimal::kDigits; start < end; ++start)
      group = group * 10 + (start < digits.size() ? digits[start] - '0' : 0);
    put_big_endian(out, (group << 1 | (start < digits.size() ? 1 : 0)) ^ flip);
  }
}

void decimal_key(const Type& /*type*/, Stored value, std::string& out) {
  if (const std::optional<SmallDecimal> small = as_small(value)) return void(out += small->key().view());
  const std::optional<WideDecimal> wide = WideDecimal::of(value);
  if (!wide || wide->scaled == 0) return Decimal::load(value).append_key(out);
  const Int128 magnitude = std::abs(wide->scaled);
  const auto digits = static_cast<int>(std::ranges::upper_bound(kPowersOfTen, magnitude) - kPowersOfTen.begin());
  if (digits <= SmallDecimal::kDigits || digits > 2 * SmallDecimal::kDigits)
    return Decimal::load(value).append_key(out);
  const auto unit = static_cast<uint64_t>(kPowersOfTen[digits - SmallDecimal::kDigits]);
  const auto first = static_cast<uint64_t>(static_cast<UInt128>(magnitude) / unit);
  const uint64_t second = (static_cast<uint64_t>(magnitude) - first * unit) *
                          static_cast<uint64_t>(kPowersOfTen[2 * SmallDecimal::kDigits - digits]);
  const uint64_t flip = wide->scaled < 0 ? UINT64_MAX : 0;
  append_key_start(out, digits - wide->scale, flip);
  put_big_endian(out, (first << 1 | (second != 0 ? 1 : 0)) ^ flip);
  if (second != 0) put_big_endian(out, second << 1 ^ flip);
}

void to_decimal(const Type& from, Stored value, const Type& to, const CastOptions& /*options*/, std::string& out) {
  if (from.id == TypeId::kPlainNumeric) return store_within(to, Decimal::load(value), out);
  if (from.id == TypeId::kReal) return store_within(to, Decimal::from_float(load_stored<float>(value), 6), out);
  if (from.id == TypeId::kDouble) return store_within(to, Decimal::from_float(load_stored<double>(value)), out);
  if (to.length == 0) return WideDecimal{load_scaled(value), from.scale}.store(out);
  store_within(to, Decimal(load_scaled(value), from.scale), out);
}

void from_decimal(const Type& /*from*/, Stored value, const Type& to, const CastOptions& /*options*/,
                  std::string& out) {
  if (const std::optional<WideDecimal> wide = WideDecimal::of(value); wide && to.id == TypeId::kNumeric) {
    const std::optional<WideDecimal> rounded = wide->rounded(to.scale);
    if (!rounded || !fits_precision(rounded->scaled, to.precision)) throw_out_of_range(to);
    return append_scaled(out, to, rounded->scaled);
  }
  const Decimal number = Decimal::load(value);
  if (to.id == TypeId::kReal) return append_stored(out, as_float<float>(number));
  if (to.id == TypeId::kDouble) return append_stored(out, number.to_double());
  if (to.is_integer()) return append_scaled(out, to, number.to_integer(to));
  if (number.is_nan()) throw_bad_input(Parsed::kUnsupported, to, "NaN");
  const std::optional<Int128> scaled = number.to_scaled(to.scale);
  if (!scaled || !fits_precision(*scaled, to.precision)) throw_out_of_range(to);
  append_scaled(out, to, *scaled);
}

Conversion decimal_conversion(const Type& from, const Type& to) {
  if (to.id == TypeId::kPlainNumeric && (from.is_number() || from.id == to.id))
    return {from.is_float() ? CastContext::kAssignment : CastContext::kImplicit, to_decimal};
  if (!to.is_number()) return {};
  return {to.is_float() ? CastContext::kImplicit : CastContext::kAssignment, from_decimal};
}

}  // namespace

Decimal Decimal::parse(std::string_view text) {
  const std::optional<NumberText> number = split_number(text);
  if (!number) {
    std::string_view word = trim_blanks(text);
    if (equal_ignoring_case(word, "nan")) return Decimal(Kind::kNaN);
    const int sign = take_sign(word) ? -1 : 1;
    if (equal_ignoring_case(word, "inf") || equal_ignoring_case(word, "infinity")) return infinity(sign);
    throw_bad_input(Parsed::kBadSyntax, TypeId::kPlainNumeric, text);
  }
  std::string_view whole = number->whole;
  take_while(whole, [](char c) { return c == '0'; });
  const int64_t scale = std::ssize(number->fraction) - number->exponent;
  if (scale > kMaxScale || whole.size() + number->fraction.size() > 2 * (kMaxWholeDigits + kMaxScale))
    throw_decimal_overflow();
  return {mpz_class(fmt::format("{}0{}{}", number->negative ? "-" : "", whole, number->fraction), 10), scale};
}

Decimal Decimal::from_float(double value, int digits) {
  if (!std::isfinite(value)) return std::isnan(value) ? Decimal(Kind::kNaN) : infinity(value < 0 ? -1 : 1);
  std::array<char, 32> text{};
  return parse({text.data(),
                std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, digits).ptr});
}

Decimal Decimal::load(Stored stored) {
  if (const std::optional<SmallDecimal> small = as_small(stored)) return Decimal(Int128{small->scaled}, small->scale);
  if (stored.size() <= 1) return stored.empty() ? Decimal() : Decimal(static_cast<Kind>(stored[0]));
  Decimal number;
  number.scale_ = load_stored<int32_t>(stored);
  count_work(stored.size());
  mpz_import(number.scaled_.get_mpz_t(), stored.size() / sizeof(uint64_t) - 1, -1, sizeof(uint64_t), 0, 0,
             stored.data() + sizeof(uint64_t));
  return load_stored<int32_t>(stored.substr(sizeof(int32_t))) < 0 ? -number : number;
}

void Decimal::store(std::string& out) const {
  if (!is_finite()) return out.push_back(static_cast<char>(kind_));
  if (scaled_.fits_slong_p() && SmallDecimal::fits(scaled_.get_si()))
    return append_small(out, {scaled_.get_si(), scale_});
  append_stored<int32_t>(out, scale_);
  append_stored<int32_t>(out, sign());
  out.append(reinterpret_cast<const char*>(mpz_limbs_read(scaled_.get_mpz_t())),
             mpz_size(scaled_.get_mpz_t()) * sizeof(mp_limb_t));
}

std::string Decimal::stored() const {
  std::string out;
  store(out);
  return out;
}

void Decimal::print(std::string& out) const {
  if (sign() < 0) out += '-';
  if (!is_finite()) return void(out += is_nan() ? "NaN" : "Infinity");
  const std::string digits = mpz_class(::abs(scaled_)).get_str();
  count_work(8 * digits.size());
  out.append(std::max<int64_t>(scale_ + 1 - std::ssize(digits), 0), '0').append(digits);
  if (scale_ > 0) out.insert(out.end() - scale_, '.');
}

std::string Decimal::text() const {
  std::string out;
  print(out);
  return out;
}

double Decimal::to_double() const {
  const bool is_short = is_finite() && scaled_.fits_slong_p() && scale_ <= Type::kMaxPrecision;
  return is_short ? scaled_to_double(scaled_.get_si(), scale_) : as_float<double>(*this);
}

void Decimal::append_key(std::string& out) const {
  if (!is_finite()) return out.push_back(is_nan() ? '\xFF' : sign() > 0 ? '\xFE' : '\0');
  if (scaled_ == 0) return out.push_back(kKeyOfZero);
  append_key_of_digits(out, mpz_class(::abs(scaled_)).get_str(), scale_, sign() < 0);
}

extern constexpr TypeOperations kPlainNumericType{"numeric",
                                                  "numeric",
                                                  "",
                                                  Storage::kText,
                                                  1700,
                                                  1231,
                                                  -1,
                                                  'N',
                                                  parse_decimal,
                                                  print_decimal,
                                                  decimal_to_binary,
                                                  decimal_from_binary,
                                                  decimal_key,
                                                  nullptr,
                                                  decimal_conversion};

}  // namespace tenon
