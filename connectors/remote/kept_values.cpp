#include "connectors/remote/kept_values.h"

#include <cmath>
#include <set>

#include "core/interrupts.h"
#include "core/names.h"
#include "core/parse.h"
#include "source/source_names.h"
#include "types/key.h"
#include "types/numbers/scaled.h"
#include "types/times/datetime.h"
#include "vector/cast.h"
#include "vector/printed.h"

namespace tenon::connectors::remote {
namespace {

constexpr int kMicrosecondDigits = 6;

// A longer text is the server's to refuse, but for blanks at its end, which it would cut.
ExactnessTest keeps_characters(size_t length) {
  return [length](const Vector& values, size_t row) {
    const std::string_view text = values.type().is_string() ? values.data<Text>()[row].view() : "";
    if (text.size() <= length || !text.ends_with(' ')) return true;
    return static_cast<size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; })) <= length;
  };
}

// A decimal fraction is kept if the float is printed as it.
template <typename Float>
bool is_kept_as(const Vector& values, size_t row) {
  const Type type = values.type();
  if (!type.is_any_number() || type.id == TypeId::kReal || (type.is_float() && sizeof(Float) == sizeof(double)))
    return true;
  const Value value = values.value(row);
  const Value stored = cast(value, sizeof(Float) == sizeof(float) ? TypeId::kReal : TypeId::kDouble);
  try {
    const auto is_same = [&](const Value& back) {
      return compare_stored(type, cast(back, type).stored(), value.stored()) == 0;
    };
    return is_same(stored) || is_same(Value::text(to_text(stored)));
  } catch (const Error&) {
    return false;
  }
}

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase(digits, '.');
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

Error not_kept(std::string_view column, std::string_view type, const Value& value) {
  return Error(SqlState::kDataException, "column \"{}\" of type {} would not store \"{}\" as it is", column,
               excerpt(type), excerpt(to_text(value)))
      .hint("Round, truncate or trim the value in the query, or change the column's type.");
}

}  // namespace

SpelledType::SpelledType(std::string_view spelling)
    : name(ascii_lower(take_while(spelling, [](char c) { return c != ' ' && c != '('; }))) {
  take_while(spelling, [](char c) { return c != '('; });
  if (!take_char(spelling, '(') || spelling.empty() || !is_digit(spelling[0])) return;
  size = small_number(take_while(spelling, is_digit));
  if (!take_char(spelling, ',')) return;
  take_char(spelling, ' ');
  const int sign = take_sign(spelling) ? -1 : 1;
  scale = sign * small_number(take_while(spelling, is_digit));
}

ExactnessTest keeps_decimals(int decimals) {
  return [decimals](const Vector& values, size_t row) {
    const Type type = values.type();
    if (!type.is_float() && !type.is_string() && type.id != TypeId::kPlainNumeric &&
        (!type.is_number() || type.scale <= decimals))
      return true;
    const std::string text = to_text(values.value(row));
    const std::optional<NumberText> number = split_number(trim_blanks(text));
    if (!number) return true;
    const size_t last = (std::string(number->whole) += number->fraction).find_last_not_of('0');
    return last == std::string::npos ||
           static_cast<int64_t>(last + 1) - std::ssize(number->whole) - number->exponent <= decimals;
  };
}

ExactnessTest keeps_multiples_of(int64_t micros) {
  return [micros](const Vector& values, size_t row) {
    const TypeId id = values.type().id;
    if (id == TypeId::kInterval) return values.data<Interval>()[row].micros % micros == 0;
    if (id >= TypeId::kTime && id <= TypeId::kTimestampTz) return values.data<int64_t>()[row] % micros == 0;
    DateTimeText parts;
    return !values.type().is_string() || parse_datetime(values.data<Text>()[row].view(), parts) != Parsed::kOk ||
           parts.time.value_or(0) % micros == 0;
  };
}

bool keeps_json_numbers(const Vector& values, size_t row) {
  const std::string json = to_text(values.value(row));
  for (std::string_view rest = json; !rest.empty();) {
    count_work(1);
    if (take_char(rest, '"')) {
      while (!rest.empty() && !take_char(rest, '"')) rest.remove_prefix(rest[0] == '\\' && rest.size() > 1 ? 2 : 1);
    } else if (!is_digit(rest[0])) {
      rest.remove_prefix(1);
    } else {
      const std::string_view number = take_while(
          rest, [](char c) { return is_digit(c) || std::string_view(".eE+-").find(c) != std::string_view::npos; });
      int64_t whole = 0;
      double nearest = 0;
      if (parse_integer(number, whole) == Parsed::kOk) continue;
      if (parse_float(number, nearest) != Parsed::kOk ||
          significant_digits(number) != significant_digits(fmt::format("{}", nearest)))
        return false;
    }
  }
  return true;
}

std::optional<int> year_of(const Vector& values, size_t row) {
  const TypeId id = values.type().id;
  if (id == TypeId::kDate) return civil_from_days(values.data<int32_t>()[row]).year;
  if (id != TypeId::kTimestamp && id != TypeId::kTimestampTz) return std::nullopt;
  return civil_from_days(floor_divide(values.data<int64_t>()[row], kMicrosPerDay)).year;
}

ExactnessTest standard_keeps(const SpelledType& type) {
  static const std::set<std::string> kIntegers{"tinyint", "smallint", "mediumint", "int", "integer", "bigint"};
  const std::string& name = type.name;
  if (kIntegers.contains(name)) return keeps_decimals(0);
  if (name == "real") return is_kept_as<float>;
  if (name == "double") return is_kept_as<double>;
  if (name == "date") return keeps_multiples_of(kMicrosPerDay);
  if (!type.size) return nullptr;
  if (name == "numeric" || name == "decimal") return keeps_decimals(type.scale.value_or(0));
  if (name == "varchar") return keeps_characters(*type.size);
  if ((name == "time" || name == "timestamp" || name == "interval") && *type.size < kMicrosecondDigits)
    return keeps_multiples_of(static_cast<int64_t>(kPowersOfTen[kMicrosecondDigits - *type.size]));
  return nullptr;
}

const TargetColumn* TargetFacts::find(std::string_view name) const {
  auto found = std::ranges::find(columns, name, &TargetColumn::name);
  if (found == columns.end())
    found = std::ranges::find_if(columns, [&](const auto& column) { return equal_ignoring_case(column.name, name); });
  return found != columns.end() ? &*found : nullptr;
}

void take_stored_types(const Dialect& dialect, bool creates, std::vector<Column>& columns) {
  for (Column& column : columns) {
    if (creates && !dialect.takes_column_of(column.type))
      throw not_supported(fmt::format("type {} in a table on a server", column.type.base_name()));
    column.type = dialect.stored_as(column.type);
  }
}

void cast_to_stored(std::span<const Column> columns, Batch& rows) {
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    Vector& values = rows.columns[i];
    const Type& type = columns[i].type;
    if (values.type().id == TypeId::kPlainNumeric && type.id == TypeId::kNumeric) {
      const ExactnessTest keeps = keeps_decimals(type.scale);
      for (size_t row = 0; row < rows.size; ++row) {
        if (!values.is_null(row) && !keeps(values, row))
          throw not_kept(columns[i].name, type.name(), values.value(row));
      }
    }
    if (values.type().id == TypeId::kInet && type.is_string()) values = printed(values);
    if (values.type() != type) values = cast(values, type, {.is_explicit = false});
  }
}

void require_kept(const Write& insert, const Batch& rows) {
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    const TargetColumn* found = insert.target.find(insert.columns[i].name);
    if (found == nullptr) continue;
    const TargetColumn& column = *found;
    const std::string& name = column.name;
    const Vector& values = rows.columns[i];
    for (size_t row = 0; row < rows.size && (column.keeps || column.replaces_null); ++row) {
      if (values.is_null(row) && column.replaces_null) {
        throw Error(SqlState::kNotNullViolation, "column \"{}\" would store a value of its own in place of NULL", name)
            .hint("To let it, leave the column out of the INSERT.");
      }
      if (values.is_null(row) || !column.keeps || column.keeps(values, row)) continue;
      throw not_kept(name, column.type, values.value(row));
    }
  }
}

}  // namespace tenon::connectors::remote
