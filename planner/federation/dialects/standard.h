// The forms that several dialects have in common.
#pragma once

#include <fmt/format.h>

#include "expression/time/calendar.h"
#include "planner/federation/aggregates.h"

namespace tenon::planner::federation {

// `own`, and for the rest the comparisons, the tests of NULL, NOT and IN; or count, min and max.
[[nodiscard]] CallForms with_standard(CallForms own);
[[nodiscard]] FoldForms with_standard(FoldForms own);
[[nodiscard]] std::set<plan::WindowFunction> all_window_functions();

template <size_t kSize>
struct Pattern {
  // NOLINTNEXTLINE(google-explicit-constructor,modernize-avoid-c-arrays)
  constexpr Pattern(const char (&given)[kSize]) { std::ranges::copy(given, text.begin()); }
  std::array<char, kSize> text{};
};
// A function that is only spelled another way, as in spelled<"strpos({0}, {1})">.
template <Pattern kPattern>
std::string spelled(const Call& call) {
  return call.format(kPattern.text.data());
}
// The same for an aggregate's name.
template <Pattern kName>
std::string named(const Fold& fold) {
  return fold.apply(kName.text.data(), fold.arg());
}
// The same where only doubles have it.
template <Pattern kName>
std::string of_doubles(const Fold& fold) {
  fold.require(fold.type().id == TypeId::kDouble);
  return named<kName>(fold);
}

[[nodiscard]] std::string require_literal(std::optional<std::string> literal, const Value& value);
[[nodiscard]] std::string in_list(const Call& call);
// The least serves as any value.
[[nodiscard]] std::string min_or_max(const Fold& fold);
// +, - or * between its arguments.
[[nodiscard]] std::string infix(const Call& call);
// substr and left with constant bounds, as the function `name` of a text, a start and perhaps a length.
[[nodiscard]] std::string substring(const Call& call, std::string_view name);
[[nodiscard]] std::string trimmed(const Call& call);
// Of LIMIT and OFFSET, in that order.
[[nodiscard]] std::string limit_and_offset(const plan::Limit& limit, bool keeps_ties);

[[nodiscard]] bool is_exact(Type type);
[[nodiscard]] bool is_moment(Type type);
[[nodiscard]] bool is_plain_text(Type type);
// Whether the call is a cast between numbers that can neither fail nor round, apart from to a double.
[[nodiscard]] bool widens_number(const Call& call);
[[nodiscard]] bool may_be_zero(const plan::ExprPtr& divisor);
// The digits of round or trunc.
[[nodiscard]] int kept_decimals(const Call& call);

// The form for the unit that the first argument of extract or date_trunc names.
[[nodiscard]] std::string_view form_of_unit(const Call& call,
                                            const std::map<expression::Unit, std::string_view>& forms);
// Of the addition or subtraction of days or of an interval: which argument is the date or timestamp.
[[nodiscard]] size_t shifted_argument(const Call& call);
// The constant interval that such a call adds.
[[nodiscard]] Interval added_interval(const Call& call);
void require_utc(const Call& call);

}  // namespace tenon::planner::federation
