// Intervals with a field list: INTERVAL '3 4' DAY TO HOUR, and the same for values that are not constant.
#include <algorithm>
#include <array>

#include "expression/kernels.h"
#include "sql/bind/binder.h"
#include "types/times/datetime.h"

namespace tenon::sql {
namespace {

struct IntervalField {
  int bit;  // as the grammar sets it
  std::string_view unit;
  int64_t micros;
};

constexpr std::array<IntervalField, 6> kIntervalFields{{{1 << 12, "second", 1},
                                                        {1 << 11, "minute", kMicrosPerMinute},
                                                        {1 << 10, "hour", kMicrosPerHour},
                                                        {1 << 3, "day", 0},
                                                        {1 << 1, "month", 0},
                                                        {1 << 2, "year", 0}}};

const IntervalField& smallest_of(int fields) {
  const auto* found = std::ranges::find_if(kIntervalFields, [&](auto& field) { return (fields & field.bit) != 0; });
  TENON_CHECK(found != kIntervalFields.end());
  return *found;
}

bool counts_months(const IntervalField& field) { return field.unit == "month" || field.unit == "year"; }

bool is_bare_number(std::string_view word) {
  take_sign(word);
  return !word.empty() && word.find_first_not_of("0123456789.") == std::string_view::npos;
}

std::string_view last_word(std::string_view text) { return text.substr(text.rfind(' ') + 1); }

// The smallest field gives a last bare number its unit. One before hours counts days.
Interval read_interval(std::string_view written, int fields) {
  const IntervalField& smallest = smallest_of(fields);
  written = trim_blanks(written);
  std::string text(written);
  if (const std::string_view last = last_word(written); is_bare_number(last)) {
    const std::string_view before = trim_blanks(written.substr(0, written.size() - last.size()));
    const bool has_days = smallest.unit == "hour" && is_bare_number(last_word(before));
    text = fmt::format("{}{} {} {}", before, has_days ? " day" : "", last, smallest.unit);
  } else if (fields == (kIntervalFields[0].bit | kIntervalFields[1].bit) && std::ranges::count(text, ':') == 1) {
    text.insert(text.find_last_not_of("0123456789", text.find(':') - 1) + 1, "0:");
  }
  Interval value{};
  const Parsed parsed = parse_interval(text, value);
  if (parsed == Parsed::kOk) return value;
  if (parsed == Parsed::kOutOfRange)
    throw Error(SqlState::kIntervalFieldOverflow, "interval field value out of range: \"{}\"", written);
  throw Error(SqlState::kInvalidDatetimeFormat, "invalid input syntax for type interval: \"{}\"", written);
}

Interval truncated(Interval value, const IntervalField& smallest) {
  value.micros = smallest.micros == 0 ? 0 : value.micros / smallest.micros * smallest.micros;
  if (counts_months(smallest)) value.days = 0;
  if (smallest.unit == "year") value.months = value.months / 12 * 12;
  return value;
}

// By the standard, unlike in PostgreSQL, the sign of '-3 4' is that of every field, and months do not mix with days.
Interval read_standard_interval(std::string_view text, int fields) {
  text = trim_blanks(text);
  const bool negative = text.starts_with('-') && text.find_first_not_of("0123456789:. ", 1) == std::string_view::npos;
  Interval value = read_interval(text.substr(negative ? 1 : 0), fields);
  const IntervalField& smallest = smallest_of(fields);
  const bool is_of_other_kind = counts_months(smallest) ? value.days != 0 || value.micros != 0 : value.months != 0;
  if (is_of_other_kind && !is_bare_number(text)) {
    throw Error(SqlState::kIntervalFieldOverflow,
                "an interval of months and one of days or time do not convert to each other");
  }
  value = truncated(value, smallest);
  return negative ? Interval{-value.months, -value.days, -value.micros} : value;
}

// Of 'day', or 'day to hour'.
int fields_named(std::string_view list) {
  const auto place_of = [](std::string_view unit) {
    return std::ranges::find(kIntervalFields, unit, &IntervalField::unit);
  };
  const size_t to = list.find(" to ");
  const IntervalField* first = place_of(list.substr(0, to));
  const IntervalField* last = to == std::string_view::npos ? first : place_of(list.substr(to + 4));
  if (first == kIntervalFields.end() || last > first || counts_months(*first) != counts_months(*last)) {
    throw Error(SqlState::kInvalidParameterValue, "\"{}\" is not an interval's field list", list);
  }
  int fields = 0;
  for (; last <= first; ++last) fields |= last->bit;
  return fields;
}

}  // namespace

ExprPtr interval_with_fields(Binder& binder, const ExprPtr& expr, int fields) {
  refuse(!expr->is_constant(), "a field list on an interval that is not a constant");
  if (expr->value.is_null()) return binder.cast(expr, TypeId::kInterval);
  const Interval value = truncated(read_interval(to_text(expr->value), fields), smallest_of(fields));
  return expression::make_constant(Value::of(TypeId::kInterval, value));
}

ExprPtr convert_to_interval(Binder& binder, const ExprPtr& expr, const ExprPtr& field_list) {
  refuse(!field_list->is_constant() || field_list->value.is_null(), "a field list that is not a constant");
  const Type type = expr->type;
  if (!type.is_any_number() && !type.is_string() && type.id != TypeId::kUnknown && type.id != TypeId::kInterval) {
    throw Error(SqlState::kCannotCoerce, "cannot convert type {} to interval", type.base_name());
  }
  const int fields = fields_named(ascii_lower(to_text(field_list->value)));
  const auto read = [fields](std::string_view text) { return read_standard_interval(text, fields); };
  const expression::Function function{"as_interval",
                                      expression::row_kernel<Interval, std::string_view>(read),
                                      {},
                                      binder.context,
                                      {Value::integer(fields)}};
  // A float's text may have an exponent.
  const ExprPtr plain = type.is_float() ? binder.cast(expr, Type::numeric(Type::kMaxPrecision, 9)) : expr;
  return expression::make_call(std::make_shared<expression::Function>(function), TypeId::kInterval,
                               {binder.cast(plain, TypeId::kText)});
}

}  // namespace tenon::sql
