// SQLGetTypeInfo.
#include <algorithm>
#include <array>

#include "odbc_driver/catalog/listing.h"

namespace tenon::odbc {
namespace {

using namespace listing;

constexpr int32_t kLongestValue = 10'485'760;

Row type_row(const Type& own, const SqlType& type) {
  const auto only_if = [](bool applies, auto value) { return applies ? std::optional(value) : std::nullopt; };
  const bool is_numeric = own.id == TypeId::kNumeric;
  const bool has_length = own.id == TypeId::kVarchar || own.id == TypeId::kChar;
  return {text(type.name),
          number(type.code),
          number(type.size),
          text(only_if(type.is_quoted, own.id == TypeId::kBytea ? "'\\x" : "'")),
          text(only_if(type.is_quoted, "'")),
          text(only_if(is_numeric || has_length, is_numeric ? "precision,scale" : "length")),
          number(SQL_NULLABLE),
          number(own.is_string()),
          number(own.is_string() ? SQL_SEARCHABLE : SQL_PRED_BASIC),
          number(only_if(own.is_number(), SQL_FALSE)),
          number(SQL_FALSE),
          number(only_if(own.is_number(), SQL_FALSE)),
          text(type.name),
          number(is_numeric ? 0 : type.digits),
          number(type.digits),
          number(verbose_type(type.code)),
          datetime_subcode(type),
          number(type.radix),
          number(std::nullopt)};
}

}  // namespace

void list_types(Statement& statement, SQLSMALLINT sql_type) {
  using enum TypeId;
  // Among types with one code, the nearest match comes first.
  const std::array<Type, 17> kTypes{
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
                   [](const Row& a, const Row& b) { return a[1].get<int32_t>() < b[1].get<int32_t>(); });
  show(statement,
       "TYPE_NAME %DATA_TYPE #COLUMN_SIZE LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS %NULLABLE %CASE_SENSITIVE "
       "%SEARCHABLE %UNSIGNED_ATTRIBUTE %FIXED_PREC_SCALE %AUTO_UNIQUE_VALUE LOCAL_TYPE_NAME %MINIMUM_SCALE "
       "%MAXIMUM_SCALE %SQL_DATA_TYPE %SQL_DATETIME_SUB #NUM_PREC_RADIX %INTERVAL_PRECISION",
       std::move(rows));
}

}  // namespace tenon::odbc
