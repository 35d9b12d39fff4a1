#include "odbc_driver/catalog/listing.h"

#include "core/parse.h"
#include "vector/cast.h"

namespace tenon::odbc::listing {
namespace {

const Type kNameType = Type::sized(TypeId::kVarchar, 255);

// In ODBC a backslash escapes only %, _ and itself. Elsewhere it is a character of the name.
std::string like_pattern(std::string_view pattern) {
  std::string like;
  for (size_t at = 0; at < pattern.size(); ++at) {
    like += pattern[at];
    if (pattern[at] != '\\') continue;
    like += pattern.substr(at + 1).find_first_of("%_\\") == 0 ? pattern[++at] : '\\';
  }
  return like;
}

// The one name that a pattern of LIKE matches, if it has no wildcard.
std::optional<std::string> only_match(std::string_view like) {
  std::string name;
  for (size_t at = 0; at < like.size(); ++at) {
    if (like[at] == '%' || like[at] == '_') return std::nullopt;
    name += like[like[at] == '\\' ? ++at : at];
  }
  return name;
}

std::string unquoted(std::string_view inside) {
  std::string name;
  for (size_t at = 0; at < inside.size(); at += inside.substr(at).starts_with("\"\"") ? 2 : 1) name += inside[at];
  return name;
}

// Applications pass the empty text for a qualifier that they do not care about, and every table has both.
CatalogArgument qualifier(const CatalogArgument& argument) { return argument == "" ? std::nullopt : argument; }

int32_t integer_of(const Value& value) { return cast(value, TypeId::kInteger).get<int32_t>(); }

}  // namespace

Filter& Filter::name(std::string_view column, const CatalogArgument& argument, Match match) {
  if (!argument) return *this;
  std::string value = *argument;
  std::string_view test = " AND {} = ${}";
  if (statement_.takes_identifiers()) {
    const std::string_view name = trim_blanks(*argument);
    const bool quoted = name.size() > 1 && name.starts_with('"') && name.ends_with('"');
    value = quoted ? unquoted(name.substr(1, name.size() - 2)) : name;
    if (!quoted) test = " AND lower({}) = lower(${})";
  } else if (match == Match::kPattern) {
    if (value == "%") return *this;
    value = like_pattern(value);
    const std::optional<std::string> name = only_match(value);
    name ? void(value = *name) : void(test = " AND {} LIKE ${}");
  }
  values_.emplace_back(std::move(value));
  conditions_ += fmt::format(fmt::runtime(test), column, values_.size());
  return *this;
}

Filter& Filter::table(std::string_view alias, const TableArguments& arguments, Match match) {
  // Tools pass % for any catalog to every function, and the one catalog has another name.
  if (arguments.catalog != "%")
    name(fmt::format("{}.table_catalog", alias), qualifier(arguments.catalog), Match::kExact);
  name(fmt::format("{}.table_schema", alias), qualifier(arguments.schema), match);
  return name(fmt::format("{}.table_name", alias), arguments.table, match);
}

std::vector<Row> Filter::rows_of(std::string_view query) {
  return statement_.query(fmt::format(fmt::runtime(query), conditions_), values_);
}

void require_table(const TableArguments& arguments) {
  if (!arguments.table) throw Error(kNullPointer, "the table's name is a null pointer");
}

void show(Statement& statement, std::string_view headings, std::vector<Row> rows) {
  std::vector<Column> columns;
  do {
    Type type = kNameType;
    if (take_char(headings, '%')) type = TypeId::kSmallint;
    if (take_char(headings, '#')) type = TypeId::kInteger;
    if (take_char(headings, '*')) type = TypeId::kText;
    columns.push_back({std::string(take_while(headings, [](char c) { return c != ' '; })), type});
  } while (take_char(headings, ' '));
  for (Row& row : rows) {
    TENON_CHECK(row.size() == columns.size());
    for (size_t i = 0; i < row.size(); ++i) {
      // A cast would cut a name that is longer than its column says.
      const Type& type = columns[i].type;
      if (row[i].is_null()) {
        row[i] = Value::null(type);
      } else if (type.is_integer()) {
        row[i] = cast(row[i], type);
      }
    }
  }
  statement.show(std::move(columns), rows);
}

Value text(std::optional<std::string_view> value) { return value ? Value::text(*value) : Value::null(TypeId::kText); }

Value number(std::optional<int32_t> value) { return value ? Value::integer(*value) : Value::null(TypeId::kInteger); }

Value datetime_subcode(const SqlType& type) {
  return number(subcode(type.code) != 0 ? std::optional<int>(subcode(type.code)) : std::nullopt);
}

SqlType type_at(const Row& row, size_t first, const TypeStyle& style) {
  const Value& length = row[first + 1];
  const Value& precision = row[first + 2];
  Type type = as_described(type_from_name(row[first].string()).value_or(TypeId::kText));
  if (type.id == TypeId::kNumeric && !precision.is_null()) {
    type = as_described(*type_from_name(
        "numeric", {static_cast<int>(integer_of(precision)), static_cast<int>(integer_of(row[first + 3]))}));
  }
  if (type.id != TypeId::kText && !length.is_null()) type.length = integer_of(length);
  return to_sql_type(type, style);
}

}  // namespace tenon::odbc::listing
