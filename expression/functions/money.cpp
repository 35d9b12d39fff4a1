// The arithmetic of money, which is a count of cents.
#include <cmath>

#include "core/error.h"
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

using enum TypeId;

template <typename Number>
int64_t checked_cents(Number cents) {
  constexpr auto kLimit = static_cast<Number>(Int128{1} << 63);
  if (cents >= -kLimit && cents < kLimit) return static_cast<int64_t>(cents);
  throw Error(SqlState::kNumericValueOutOfRange, "money out of range");
}

template <typename Number>
Number money_divisor(Number divisor) {
  if (divisor == 0) throw Error(SqlState::kDivisionByZero, "division by zero");
  return divisor;
}

struct MoneySum {
  using State = std::optional<Int128>;

  static void add(State& state, Int128 cents) { state = state.value_or(0) + cents; }
  static void merge(State& state, const State& other) {
    if (other) add(state, *other);
  }
  static std::optional<int64_t> finish(const State& state) {
    return state ? std::optional(checked_cents(*state)) : std::nullopt;
  }
};

// From 1 to 999. As in PostgreSQL, "and" comes only before a last part that is under twenty.
std::string words_of_group(uint64_t number) {
  constexpr std::string_view kUnits[]{"",         "one",     "two",     "three",     "four",     "five",    "six",
                                      "seven",    "eight",   "nine",    "ten",       "eleven",   "twelve",  "thirteen",
                                      "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"};
  constexpr std::string_view kTens[]{"",      "",      "twenty",  "thirty", "forty",
                                     "fifty", "sixty", "seventy", "eighty", "ninety"};
  const uint64_t rest = number % 100;
  std::string words =
      number < 100 ? ""
                   : fmt::format("{} hundred{}", kUnits[number / 100], rest == 0 ? "" : (rest < 20 ? " and " : " "));
  if (rest < 20) return words.append(kUnits[rest]);
  return words.append(kTens[rest / 10]).append(rest % 10 == 0 ? "" : " ").append(kUnits[rest % 10]);
}

std::string money_in_words(int64_t amount) {
  const uint64_t cents = amount < 0 ? -static_cast<uint64_t>(amount) : amount;
  std::string dollars = cents < 100 ? "zero" : "";
  uint64_t rest = cents / 100;
  for (const char* scale : {"", " thousand ", " million ", " billion ", " trillion ", " quadrillion "}) {
    if (rest % 1000 != 0) dollars.insert(0, words_of_group(rest % 1000) + scale);
    rest /= 1000;
  }
  std::string words =
      fmt::format("{}{} dollar{} and {} cent{}", amount < 0 ? "minus " : "", dollars, cents / 100 == 1 ? "" : "s",
                  cents % 100 == 0 ? "zero" : words_of_group(cents % 100), cents % 100 == 1 ? "" : "s");
  words[0] = static_cast<char>(words[0] - 'a' + 'A');
  return words;
}

}  // namespace

void add_money(Registry& registry) {
  registry.add("+", "",
               {overload(
                   {kMoney, kMoney}, kMoney, +[](int64_t a, int64_t b) { return checked_cents(Int128{a} + b); })});
  registry.add("-", "",
               {overload(
                   {kMoney, kMoney}, kMoney, +[](int64_t a, int64_t b) { return checked_cents(Int128{a} - b); })});
  const auto as_bigint = [](Binding& binding) { std::ranges::replace_if(binding.types, &Type::is_integer, kBigint); };
  for (const TypeId integer : {kSmallint, kInteger, kBigint}) {
    const Overload times{{kMoney, integer},
                         kMoney,
                         kernel_of(+[](int64_t a, int64_t b) { return checked_cents(Int128{a} * b); }),
                         nullptr,
                         as_bigint};
    registry.add("*", "", {times, commuted(times)});
    registry.add("/", "",
                 {{{kMoney, integer},
                   kMoney,
                   kernel_of(+[](int64_t a, int64_t b) { return checked_cents(Int128{a} / money_divisor(b)); }),
                   nullptr,
                   as_bigint}});
  }
  const Overload scaled = overload(
      {kMoney, kDouble}, kMoney,
      +[](int64_t a, double b) { return checked_cents(std::rint(static_cast<double>(a) * b)); });
  registry.add("*", "", {scaled, commuted(scaled)});
  registry.add(
      "/", "",
      {overload(
           {kMoney, kDouble}, kMoney,
           +[](int64_t a, double b) { return checked_cents(std::rint(static_cast<double>(a) / money_divisor(b))); }),
       overload(
           {kMoney, kMoney}, kDouble,
           +[](int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(money_divisor(b)); })});
  registry.add("sum", "", {{{kMoney}, kMoney, nullptr, state_accumulator<int64_t, int64_t>(kMoney, MoneySum())}},
               FunctionKind::kAggregate);
  registry.add("cash_words", "an amount of `money` in English words",
               {overload({kMoney}, kText, money_in_words, kInfallible)});
}

}  // namespace tenon::expression
