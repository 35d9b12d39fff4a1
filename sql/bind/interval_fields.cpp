// The conversion to an interval that ODBC asks for, by the standard's rules.
#include "expression/kernels.h"
#include "sql/bind/binder.h"
#include "types/times/datetime.h"
#include "types/times/modifiers.h"

namespace tenon::sql {
namespace {

// By the standard, unlike in PostgreSQL, the sign of '-3 4' is that of every field, and months do not mix with days.
Interval read_standard_interval(std::string_view text, const Type& fields) {
  text = trim_blanks(text);
  const bool negative = text.starts_with('-') && text.find_first_not_of("0123456789:. ", 1) == std::string_view::npos;
  Interval value = read_interval(text.substr(negative ? 1 : 0), fields);
  const bool is_of_other_kind = counts_months(fields) ? value.days != 0 || value.micros != 0 : value.months != 0;
  if (is_of_other_kind && !split_number(text)) {
    throw Error(SqlState::kIntervalFieldOverflow,
                "an interval of months and one of days or time do not convert to each other");
  }
  value = fit_interval(value, fields);
  return negative ? Interval{-value.months, -value.days, -value.micros} : value;
}

}  // namespace

ExprPtr convert_to_interval(Binder& binder, const ExprPtr& expr, const ExprPtr& field_list) {
  refuse(!field_list->is_constant() || field_list->value.is_null(), "a field list that is not a constant");
  const Type type = expr->type;
  if (!type.is_any_number() && !type.is_string() && type.id != TypeId::kUnknown && type.id != TypeId::kInterval) {
    throw Error(SqlState::kCannotCoerce, "cannot convert type {} to interval", type.base_name());
  }
  const Type fields = interval_of_fields(ascii_lower(to_text(field_list->value)));
  const auto read = [fields](std::string_view text) { return read_standard_interval(text, fields); };
  const expression::Function function{"as_interval",
                                      expression::row_kernel<Interval, std::string_view>(read),
                                      {},
                                      binder.context,
                                      {Value::integer(fields.length)}};
  // A float's text may have an exponent.
  const ExprPtr plain = type.is_float() ? binder.cast(expr, Type::numeric(Type::kMaxPrecision, 9)) : expr;
  return expression::make_call(std::make_shared<expression::Function>(function), TypeId::kInterval,
                               {binder.cast(plain, TypeId::kText)});
}

}  // namespace tenon::sql
