// money, as the C locale has it: a count of cents, written as $1,234.56.
#include "types/binary.h"
#include "types/decimal/decimal.h"
#include "types/numbers/scaled.h"

namespace tenon {
namespace {

constexpr int kCentDigits = 2;

void skip_currency(std::string_view& text) {
  take_while(text, is_blank);
  take_char(text, '$');
  take_while(text, is_blank);
}

// Rounded. It stops growing once it is out of range.
Int128 take_cents(std::string_view& text) {
  Int128 cents = 0;
  std::optional<int> decimals;
  for (; !text.empty(); text.remove_prefix(1)) {
    count_work();
    if (is_digit(text[0]) && decimals != kCentDigits) {
      cents = std::min<Int128>(cents * 10 + (text[0] - '0'), UINT64_MAX);
      if (decimals) ++*decimals;
    } else if (text[0] == '.' && !decimals) {
      decimals = 0;
    } else if (text[0] != ',') {
      break;
    }
  }
  const std::string_view dropped = take_while(text, is_digit);
  return cents * kPowersOfTen[kCentDigits - decimals.value_or(0)] + (dropped >= "5" ? 1 : 0);
}

void parse_money(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  std::string_view rest = text;
  skip_currency(rest);
  const bool starts_negative = take_char(rest, '(') || take_sign(rest);
  skip_currency(rest);
  Int128 cents = take_cents(rest);
  const std::string_view after =
      take_while(rest, [](char c) { return is_blank(c) || c == ')' || c == '-' || c == '+' || c == '$'; });
  if (!rest.empty()) throw_bad_input(Parsed::kBadSyntax, type, text);
  if (starts_negative || after.find('-') != std::string_view::npos) cents = -cents;
  if (cents < INT64_MIN || cents > INT64_MAX) throw_bad_input(Parsed::kOutOfRange, type, text);
  append_stored(out, static_cast<int64_t>(cents));
}

void print_money(const Type& /*type*/, Stored value, const TimeZone& /*zone*/, std::string& out) {
  const Int128 cents = load_stored<int64_t>(value);
  out += cents < 0 ? "-$" : "$";
  const size_t start = out.size();
  append_numeric(out, cents < 0 ? -cents : cents, kCentDigits);
  for (size_t end = out.size() - kCentDigits - 1; end > start + 3;) out.insert(end -= 3, 1, ',');
}

void convert_money(const Type& from, Stored value, const Type& to, const CastOptions& options, std::string& out) {
  if (from.id == TypeId::kMoney)
    return to.operations().parse(to, Decimal(Int128{load_stored<int64_t>(value)}, kCentDigits).text(), options, out);
  const Decimal amount =
      from.id == TypeId::kPlainNumeric ? Decimal::load(value) : Decimal(load_scaled(value), from.scale);
  append_stored(out, (amount * Decimal(Int128{100})).to_integer());
}

Conversion money_conversion(const Type& from, const Type& to) {
  const bool exists = from.is_numeric() || to.is_numeric() || from.is_integer();
  return exists ? Conversion{CastContext::kAssignment, convert_money} : Conversion();
}

}  // namespace

extern constexpr TypeOperations kMoneyType{.name = "money",
                                           .internal_name = "money",
                                           .storage = Storage::kInt64,
                                           .oid = 790,
                                           .array_oid = 791,
                                           .binary_size = 8,
                                           .category = 'N',
                                           .parse = parse_money,
                                           .print = print_money,
                                           .to_binary = number_to_binary<int64_t>,
                                           .from_binary = number_from_binary<int64_t>,
                                           .conversion = money_conversion};

}  // namespace tenon
