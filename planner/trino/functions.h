// The functions and operators that have an exact form in Trino. Each throws NoForm for the rest of its overloads.
#pragma once

#include "planner/trino/speller.h"

namespace tenon::planner::trino {

struct Call {
  const expression::Expr& expr;
  Speller& speller;
  bool& can_fail;

  [[nodiscard]] const std::string& name() const { return expr.function->name; }
  [[nodiscard]] size_t count() const { return expr.args.size(); }
  [[nodiscard]] Type type(size_t i) const { return expr.args[i]->type; }
  [[nodiscard]] std::string arg(size_t i) const { return speller.value(expr.args[i]); }
  // Throws unless the argument is a constant, and not NULL.
  [[nodiscard]] const Value& constant(size_t i) const;
  void require(bool condition) const;
};

[[nodiscard]] std::string spell_call(const Call& call);

[[nodiscard]] std::string spell_comparison(std::string_view name, const plan::ExprPtr& left, const plan::ExprPtr& right,
                                           Speller& speller);
[[nodiscard]] std::string spell_cast(const Call& call);
[[nodiscard]] std::string spell_arithmetic(const Call& call);
[[nodiscard]] std::string spell_rounding(const Call& call);
// An exact quotient, rounded once to the scale of `result`.
[[nodiscard]] std::string spell_quotient(const std::string& dividend, const std::string& divisor, Type result);
[[nodiscard]] std::string spell_time_arithmetic(const Call& call);
[[nodiscard]] std::string spell_time_field(const Call& call);
[[nodiscard]] std::string spell_time_truncation(const Call& call);
// A date or a timestamp of either kind as a timestamp(6). Tenon's and Trino's zone rules may differ, so it needs UTC.
[[nodiscard]] std::string spell_wall_clock(const Call& call, size_t arg);
[[nodiscard]] std::string spell_from_wall_clock(const Call& call, const std::string& timestamp);

}  // namespace tenon::planner::trino
