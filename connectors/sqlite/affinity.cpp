#include "connectors/sqlite/affinity.h"

#include <cmath>

#include "connectors/remote/kept_values.h"
#include "core/names.h"
#include "core/parse.h"
#include "core/print.h"
#include "vector/cast.h"

namespace tenon::connectors::sqlite {
namespace {

enum class Affinity : uint8_t { kNumeric, kText, kNone, kReal };

// By SQLite's rules, in their order. INTEGER stores as NUMERIC does.
Affinity affinity_of(const std::string& declared) {
  const auto has = [&](const char* part) { return declared.find(part) != std::string::npos; };
  if (has("int")) return Affinity::kNumeric;
  if (has("char") || has("clob") || has("text")) return Affinity::kText;
  if (has("blob") || declared.empty()) return Affinity::kNone;
  return has("real") || has("floa") || has("doub") ? Affinity::kReal : Affinity::kNumeric;
}

std::string significant_digits(std::string_view text) {
  const NumberText number = split_number(text).value_or(NumberText());
  std::string digits = std::string(number.whole) += number.fraction;
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

bool keeps_number(const std::string& text, Affinity affinity) {
  constexpr size_t kDigitsInText = 15;
  const auto number = exact_number(text);
  if (!number) return false;
  if (const int64_t* whole = std::get_if<int64_t>(&*number))
    return affinity != Affinity::kReal || static_cast<Int128>(static_cast<double>(*whole)) == *whole;
  return affinity != Affinity::kText || significant_digits(text).size() <= kDigitsInText;
}

remote::ExactnessTest keeps_of(Affinity affinity, bool holds_numbers) {
  return [affinity, holds_numbers](const Vector& values, size_t row) {
    const Type type = values.type();
    // It would store NaN as NULL.
    if (type.is_float() && affinity != Affinity::kText)
      return !std::isnan(type.id == TypeId::kReal ? values.data<float>()[row] : values.data<double>()[row]);
    if (type.is_integer() && affinity != Affinity::kReal) return true;
    if (type.is_any_number()) return keeps_number(to_text(values.value(row)), affinity);
    // Its date functions, and so Tenon's reading, take years of four digits.
    if (!type.is_string()) return std::abs(remote::year_of(values, row).value_or(0)) <= 9999;
    if (!holds_numbers && (affinity == Affinity::kText || affinity == Affinity::kNone)) return true;
    const std::string text(values.data<Text>()[row].view());
    if (!split_number(trim_blanks(text))) return true;
    if (holds_numbers) return keeps_number(text, affinity);
    int64_t whole = 0;
    return affinity == Affinity::kNumeric && parse_integer(text, whole) == Parsed::kOk && std::to_string(whole) == text;
  };
}

}  // namespace

std::optional<std::variant<int64_t, double>> exact_number(std::string_view text) {
  text = trim_blanks(text);
  const std::optional<NumberText> parts = split_number(text);
  if (!parts) return std::nullopt;
  if (int64_t whole = 0; parts->exponent == 0 && parts->fraction.find_first_not_of('0') == std::string_view::npos &&
                         parse_integer(text.substr(0, text.find('.')), whole) == Parsed::kOk) {
    return whole;
  }
  double number = 0;
  if (parse_float(text, number) != Parsed::kOk) return std::nullopt;
  std::string printed;
  append_float(printed, number);
  if (significant_digits(printed) != significant_digits(text)) return std::nullopt;
  return number;
}

remote::TargetFacts describe_target(const remote::QueryRunner& ask, const remote::Place& place,
                                    const std::set<std::string>& number_columns) {
  // A primary key without an index is the rowid.
  constexpr std::string_view kColumns =
      "SELECT name, type, pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list({0}) WHERE origin = 'pk'), "
      "coalesce(dflt_value, 'NULL') FROM pragma_table_xinfo({0})";
  remote::TargetFacts facts;
  for (const auto& row : ask(fmt::format(kColumns, enquote(place.table, '\'')))) {
    const std::string declared = ascii_lower(row[1]);
    const bool holds_numbers =
        number_columns.contains(row[0]) || declared.starts_with("numeric") || declared.starts_with("decimal");
    facts.columns.push_back({row[0], row[1], keeps_of(affinity_of(declared), holds_numbers), row[2] == "1"});
    facts.columns.back().default_sql = fmt::format("({})", row[3]);
  }
  return facts;
}

}  // namespace tenon::connectors::sqlite
