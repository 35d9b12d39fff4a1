#include "odbc_driver/catalog_functions.h"

#include <array>

#include "core/cast.h"
#include "core/names.h"
#include "core/parse.h"

namespace tenon::odbc {
namespace {

using Row = std::vector<Value>;

constexpr Type kName = Type::sized(TypeId::kVarchar, 255);
constexpr int32_t kLongestValue = 10'485'760;

Value text(std::optional<std::string_view> value) { return value ? Value::text(*value, kName) : Value::null(kName); }

Value small(std::optional<int> value) {
  return value ? Value::of(TypeId::kSmallint, static_cast<int16_t>(*value)) : Value::null(TypeId::kSmallint);
}

Value integer(std::optional<int32_t> value) { return value ? Value::integer(*value) : Value::null(TypeId::kInteger); }

int32_t integer_of(const Value& value) { return cast(value, TypeId::kInteger).get<int32_t>(); }

Value datetime_subcode(const SqlType& type) {
  return small(subcode(type.code) != 0 ? std::optional<int>(subcode(type.code)) : std::nullopt);
}

// Applications pass the empty text for a part of a name that they do not care about.
std::vector<wire::Argument> as_arguments(const TablePatterns& patterns) {
  const auto or_all = [](const Pattern& pattern) { return pattern && !pattern->empty() ? *pattern : "%"; };
  return {or_all(patterns.catalog), or_all(patterns.schema), patterns.table.value_or("%")};
}

bool is_listed(std::string_view type, std::string_view list) {
  if (trim_blanks(list).empty()) return true;
  do {
    std::string_view item = trim_blanks(take_while(list, [](char c) { return c != ','; }));
    if (take_char(item, '\'') && item.ends_with('\'')) item.remove_suffix(1);
    if (item == "%" || equal_ignoring_case(item, type)) return true;
  } while (take_char(list, ','));
  return false;
}

std::vector<Row> table_rows(Statement& statement, const TablePatterns& patterns,
                            const std::optional<std::string>& types) {
  const Value none = text(std::nullopt);
  const auto is_empty = [](const Pattern& pattern) { return pattern && pattern->empty(); };
  // A lone % among empty arguments asks for a list of that kind of name.
  if (patterns.catalog == "%" && is_empty(patterns.schema) && is_empty(patterns.table)) {
    return {{text(kCatalogName), none, none, none, none}};
  }
  if (types == "%" && is_empty(patterns.catalog) && is_empty(patterns.schema) && is_empty(patterns.table)) {
    return {{none, none, none, text("TABLE"), none}, {none, none, none, text("VIEW"), none}};
  }
  std::vector<Row> rows;
  if (patterns.schema == "%" && is_empty(patterns.catalog) && is_empty(patterns.table)) {
    for (const Row& found : statement.query("SELECT schema_name FROM information_schema.schemata ORDER BY 1", {})) {
      rows.push_back({none, found[0], none, none, none});
    }
    return rows;
  }
  for (Row& found : statement.query(
           "SELECT table_catalog, table_schema, table_name, CASE WHEN table_type = 'VIEW' THEN 'VIEW' ELSE 'TABLE' END "
           "FROM information_schema.tables "
           "WHERE table_catalog LIKE $1 AND table_schema LIKE $2 AND table_name LIKE $3 ORDER BY 4, 2, 3",
           as_arguments(patterns))) {
    found.push_back(none);
    if (is_listed(found[3].string(), types.value_or(""))) rows.push_back(std::move(found));
  }
  return rows;
}

// The columns of list_columns' query.
enum Found : uint8_t {
  kCatalog,
  kSchema,
  kTable,
  kColumn,
  kPosition,
  kDefault,
  kNullable,
  kTypeName,
  kLength,
  kPrecision,
  kScale
};

Type type_of(const Row& found) {
  std::optional<Type> type = type_from_name(found[kTypeName].string());
  if (!type) return TypeId::kText;
  if (type->id == TypeId::kNumeric && !found[kPrecision].is_null()) {
    return Type::numeric(integer_of(found[kPrecision]), integer_of(found[kScale]));
  }
  if (!found[kLength].is_null()) type->length = integer_of(found[kLength]);
  return *type;
}

Row column_row(const Row& found, const TypeStyle& style) {
  const SqlType type = to_sql_type(type_of(found), style);
  const bool has_length = type.is_text || type.code == SQL_VARBINARY;
  return {found[kCatalog],
          found[kSchema],
          found[kTable],
          found[kColumn],
          small(type.code),
          text(type.name),
          integer(type.size),
          integer(type.octets),
          small(type.digits),
          small(type.radix),
          small(found[kNullable].string() == "NO" ? SQL_NO_NULLS : SQL_NULLABLE),
          text(std::nullopt),
          found[kDefault],
          small(verbose_type(type.code)),
          datetime_subcode(type),
          integer(has_length ? std::optional(type.octets) : std::nullopt),
          integer(integer_of(found[kPosition])),
          found[kNullable]};
}

Row type_row(const Type& own, const SqlType& type) {
  const auto only_if = [](bool applies, auto value) { return applies ? std::optional(value) : std::nullopt; };
  const bool is_numeric = own.id == TypeId::kNumeric;
  const bool has_length = own.id == TypeId::kVarchar || own.id == TypeId::kChar;
  return {text(type.name),
          small(type.code),
          integer(type.size),
          text(only_if(type.is_quoted, own.id == TypeId::kBytea ? "'\\x" : "'")),
          text(only_if(type.is_quoted, "'")),
          text(only_if(is_numeric || has_length, is_numeric ? "precision,scale" : "length")),
          small(SQL_NULLABLE),
          small(own.is_string()),
          small(own.is_string() ? SQL_SEARCHABLE : SQL_PRED_BASIC),
          small(only_if(own.is_number(), SQL_FALSE)),
          small(SQL_FALSE),
          small(only_if(own.is_number(), SQL_FALSE)),
          text(type.name),
          small(is_numeric ? 0 : type.digits),
          small(type.digits),
          small(verbose_type(type.code)),
          datetime_subcode(type),
          integer(type.radix),
          small(std::nullopt)};
}

}  // namespace

void list_tables(Statement& statement, const TablePatterns& patterns, const std::optional<std::string>& types) {
  statement.show(
      {{"TABLE_CAT", kName}, {"TABLE_SCHEM", kName}, {"TABLE_NAME", kName}, {"TABLE_TYPE", kName}, {"REMARKS", kName}},
      table_rows(statement, patterns, types));
}

void list_columns(Statement& statement, const TablePatterns& patterns, const Pattern& column) {
  using enum TypeId;
  std::vector<wire::Argument> arguments = as_arguments(patterns);
  arguments.emplace_back(column.value_or("%"));
  std::vector<Row> rows = statement.query(
      "SELECT table_catalog, table_schema, table_name, column_name, ordinal_position, column_default, is_nullable, "
      "udt_name, character_maximum_length, numeric_precision, numeric_scale FROM information_schema.columns "
      "WHERE table_catalog LIKE $1 AND table_schema LIKE $2 AND table_name LIKE $3 AND column_name LIKE $4 "
      "ORDER BY 2, 3, 5",
      std::move(arguments));
  for (Row& row : rows) row = column_row(row, statement.connection().style());
  statement.show({{"TABLE_CAT", kName},
                  {"TABLE_SCHEM", kName},
                  {"TABLE_NAME", kName},
                  {"COLUMN_NAME", kName},
                  {"DATA_TYPE", kSmallint},
                  {"TYPE_NAME", kName},
                  {"COLUMN_SIZE", kInteger},
                  {"BUFFER_LENGTH", kInteger},
                  {"DECIMAL_DIGITS", kSmallint},
                  {"NUM_PREC_RADIX", kSmallint},
                  {"NULLABLE", kSmallint},
                  {"REMARKS", kName},
                  {"COLUMN_DEF", kText},
                  {"SQL_DATA_TYPE", kSmallint},
                  {"SQL_DATETIME_SUB", kSmallint},
                  {"CHAR_OCTET_LENGTH", kInteger},
                  {"ORDINAL_POSITION", kInteger},
                  {"IS_NULLABLE", kName}},
                 rows);
}

void list_types(Statement& statement, SQLSMALLINT sql_type) {
  using enum TypeId;
  // Among types with one code, the nearest match comes first.
  constexpr std::array<Type, 17> kTypes{
      kBoolean,  kSmallint, kInteger, kBigint,    Type::numeric(Type::kMaxPrecision, Type::kMaxPrecision),
      kReal,     kDouble,   kVarchar, kText,      kChar,
      kBytea,    kDate,     kTime,    kTimestamp, kTimestampTz,
      kInterval, kUuid};
  std::vector<Row> rows;
  for (const bool wide : {false, true}) {
    for (const Type& own : kTypes) {
      const SqlType type = to_sql_type(own, {wide, statement.connection().style().odbc2, kLongestValue});
      const bool wanted = sql_type == SQL_ALL_TYPES || sql_type == type.code ||
                          (subcode(type.code) != 0 && verbose_type(sql_type) == SQL_DATETIME &&
                           subcode(sql_type) == subcode(type.code));
      if (wanted && (type.is_text || !wide)) rows.push_back(type_row(own, type));
    }
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return a[1].get<int16_t>() < b[1].get<int16_t>(); });
  statement.show({{"TYPE_NAME", kName},
                  {"DATA_TYPE", kSmallint},
                  {"COLUMN_SIZE", kInteger},
                  {"LITERAL_PREFIX", kName},
                  {"LITERAL_SUFFIX", kName},
                  {"CREATE_PARAMS", kName},
                  {"NULLABLE", kSmallint},
                  {"CASE_SENSITIVE", kSmallint},
                  {"SEARCHABLE", kSmallint},
                  {"UNSIGNED_ATTRIBUTE", kSmallint},
                  {"FIXED_PREC_SCALE", kSmallint},
                  {"AUTO_UNIQUE_VALUE", kSmallint},
                  {"LOCAL_TYPE_NAME", kName},
                  {"MINIMUM_SCALE", kSmallint},
                  {"MAXIMUM_SCALE", kSmallint},
                  {"SQL_DATA_TYPE", kSmallint},
                  {"SQL_DATETIME_SUB", kSmallint},
                  {"NUM_PREC_RADIX", kInteger},
                  {"INTERVAL_PRECISION", kSmallint}},
                 rows);
}

}  // namespace tenon::odbc
