// NULLIF, GREATEST and LEAST.
#include "expression/families.h"
#include "expression/kernels.h"
#include "expression/predicates.h"
#include "types/key.h"
#include "vector/sort_key.h"

namespace tenon::expression {
namespace {

// The first argument, or NULL where it equals the second.
Vector null_where(const Call& call, const Type& compared) {
  const CastOptions options{call.context.zone};
  const std::array sides{cast(call.args[0], compared, options), cast(call.args[1], compared, options)};
  Vector result(call.result, call.size);
  Selection rows(call.size);
  for (size_t row = 0; row < call.size; ++row) rows[row] = row;
  result.scatter(call.args[0], rows);
  for (size_t row = 0; row < call.size; ++row) {
    if (!sides[0].is_null(row) && !sides[1].is_null(row) && compare_values(sides[0], row, sides[1], row) == 0)
      result.set_null(row);
  }
  return result;
}

void refine_nullif(Binding& binding) {
  const std::optional<Exprs> alike = to_comparable(binding.args, binding.context);
  if (!alike) throw no_such_operator("=", binding.args);
  const Type compared = binding.args[0]->type.id == TypeId::kPlainNumeric && alike->front()->type.is_numeric()
                            ? TypeId::kPlainNumeric
                            : alike->front()->type;
  const Type first = binding.args[0]->type;
  // PostgreSQL compares integers of two sizes, and date with timestamp, without casting the first.
  const bool keeps_type = (first.is_integer() && compared.is_integer()) || first.id == TypeId::kReal ||
                          first.id == TypeId::kDate || first.id == TypeId::kTimestamp;
  binding.result = keeps_type ? first : compared.is_numeric() ? numeric_type_of(*binding.args[0]) : compared;
  binding.types = {binding.result, compared};
  binding.kernel = [compared](const Call& call) { return null_where(call, compared); };
}

Vector extreme(const Call& call, bool greatest) {
  Vector result(call.result, call.size);
  uint8_t* nulls = result.mutable_nulls();
  visit_storage(call.result, [&]<typename T>() {
    const auto is_less = [&](const T& a, const T& b) {
      if constexpr (std::is_same_v<T, Text>) {
        if (call.result.has_key()) return compare_stored(call.result, a.view(), b.view()) < 0;
      }
      return sql_less(a, b);
    };
    T* best = result.mutable_data<T>();
    std::fill_n(best, call.size, T{});
    std::fill_n(nulls, call.size, 1);
    for (const Vector& arg : call.args) {
      const T* values = arg.data<T>();
      result.keep_text_of(arg);
      for (size_t row = 0; row < call.size; ++row) {
        if (arg.is_null(row)) continue;
        if (nulls[row] != 0 || (greatest ? is_less(best[row], values[row]) : is_less(values[row], best[row]))) {
          best[row] = values[row];
        }
        nulls[row] = 0;
      }
    }
  });
  return result;
}

Overload extreme_overload(bool greatest) {
  return {.parameters = {kAny},
          .kernel = [greatest](const Call& call) { return extreme(call, greatest); },
          .refine =
              [greatest](Binding& binding) {
                binding.result = common_type(binding.args, greatest ? "GREATEST" : "LEAST");
                require_comparable(binding.result);
                binding.types.assign(binding.args.size(), binding.result);
              },
          .traits = {.strict = false, .can_fail = false},
          .variadic = true,
          .id = greatest ? FunctionId::kGreatest : FunctionId::kLeast};
}

}  // namespace

void add_comparisons(Registry& registry) {
  registry.add("nullif", "NULL if the two are equal, else the first",
               {{.parameters = {kAny, kAny},
                 .refine = refine_nullif,
                 .traits = {.strict = false, .can_fail = false},
                 .id = FunctionId::kNullIf}});
  registry.add("greatest", "the largest value that is not NULL", {extreme_overload(true)});
  registry.add("least", "the smallest value that is not NULL", {extreme_overload(false)});
}

}  // namespace tenon::expression
