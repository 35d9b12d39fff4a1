// The table of aggregates.
#include "planner/federation/dialects/trino/forms.h"

namespace tenon::planner::federation::trino {
namespace {

// Its max passes over NaN.
std::string extreme_of_rows(const Fold& fold) {
  const Type type = fold.type();
  fold.require(type.id != TypeId::kUuid);
  const std::string value = fold.arg();
  if (fold.function.id == FunctionId::kMin) return fold.apply("min", value);
  if (!type.is_float()) return fold.apply("max", value);
  return fmt::format("IF({}, {}, {})", fold.apply("bool_or", fmt::format("is_nan({})", value)), cast_to("nan()", type),
                     fold.apply("max", value));
}

// Its sum of integers is a bigint.
std::string sum(const Fold& fold) {
  fold.require(fold.type().id != TypeId::kReal);
  return fold.apply("sum", fold.type().id == TypeId::kBigint ? cast_to(fold.arg(), Type::numeric(19, 0)) : fold.arg());
}

std::string string_agg(const Fold& fold) {
  const plan::ExprPtr& separator = fold.function.args[1];
  fold.require(separator->is_constant() && !separator->value.is_null());
  // With DISTINCT, Trino takes no order but the argument's own, and a sort key may be written in another way.
  fold.require(!fold.distinct);
  const std::string value = fold.writer.value(fold.function.args[0]);
  const std::string values = fmt::format("array_agg({} {})", value, fold.order_by());
  return fmt::format("array_join({}, {})", fold.filtered(values, value + " IS NOT NULL"), fold.writer.value(separator));
}

}  // namespace

FoldForms fold_forms() {
  using enum FunctionId;
  return with_standard(FoldForms{{kMin, extreme_of_rows},
                                 {kMax, extreme_of_rows},
                                 {kSum, sum},
                                 {kAverage, of_doubles<"avg">},
                                 {kAnyValue, named<"arbitrary">},
                                 {kBoolAnd, named<"bool_and">},
                                 {kBoolOr, named<"bool_or">},
                                 {kStringAgg, string_agg},
                                 {kSampleVariance, of_doubles<"var_samp">},
                                 {kPopulationVariance, of_doubles<"var_pop">},
                                 {kSampleDeviation, of_doubles<"stddev_samp">},
                                 {kPopulationDeviation, of_doubles<"stddev_pop">}});
}

}  // namespace tenon::planner::federation::trino
