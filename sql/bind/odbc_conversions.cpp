// The functions of the schema tenon that ODBC's escapes become. Their meaning depends on an argument's type, which the
// driver does not know.
#include "expression/kernels.h"
#include "sql/bind/binder.h"
#include "types/times/datetime.h"

namespace tenon::sql {
namespace {

// A cast, but a time of day falls on the current date.
ExprPtr convert_to_timestamp(Binder& binder, const ExprPtr& expr) {
  const bool may_be_time_text = expr->type.is_string() || (expr->type.id == TypeId::kUnknown && expr->is_constant());
  if (!may_be_time_text && expr->type.id != TypeId::kTime) return binder.cast(expr, TypeId::kTimestamp);
  const ExprPtr today = binder.cast(binder.call("now", {}), TypeId::kDate);
  if (!may_be_time_text) return binder.call("+", {today, expr});
  const auto dated = [](std::string_view text, int32_t days) {
    std::string result;
    if (DateTimeText found; parse_datetime(text, found) == Parsed::kOk && !found.days) {
      append_date(result, days);
      result += ' ';
    }
    return result += text;
  };
  const expression::Function function{"with_date",
                                      expression::row_kernel<std::string, std::string_view, int32_t>(dated),
                                      {.can_fail = false},
                                      binder.context};
  return binder.cast(expression::make_call(std::make_shared<expression::Function>(function), TypeId::kText,
                                           {binder.cast(expr, TypeId::kText), today}),
                     TypeId::kTimestamp);
}

}  // namespace

ExprPtr bind_odbc_conversion(Binder& binder, Level& level, const PgQuery__FuncCall& call, std::string_view name) {
  const bool is_plain = call.agg_distinct == 0 && call.n_agg_order == 0 && call.agg_filter == nullptr &&
                        call.over == nullptr && call.func_variadic == 0;
  const bool is_known = (name == "as_timestamp" && call.n_args == 1) || (name == "as_interval" && call.n_args == 2);
  if (!is_plain || !is_known) return nullptr;
  const Exprs args = bind_expressions(binder, level, PG_LIST(call, args));
  return args.size() == 1 ? convert_to_timestamp(binder, args[0]) : convert_to_interval(binder, args[0], args[1]);
}

}  // namespace tenon::sql
