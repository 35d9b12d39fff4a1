// MySQL and MariaDB give NULL for much that is an error in Tenon, and compute integers in 64 bits, signed or not. So
// they are sent only what cannot fail. Their connections are in UTC, and their dates lie in the years 1 to 9999.
#include "planner/federation/dialects/dialects.h"
#include "planner/federation/dialects/standard.h"

namespace tenon::planner::federation::mysql {
namespace {

using expression::Unit;

constexpr int kMostDecimals = 30;

std::string as_decimal(const std::string& sql, int scale) {
  if (scale > kMostDecimals) throw NoForm("a number with so many decimals");
  return fmt::format("CAST({} AS DECIMAL(65, {}))", sql, scale);
}

std::string as_number(const std::string& sql, Type type) {
  if (type.is_integer()) return sql;
  return type.id == TypeId::kDouble ? fmt::format("({} + 0e0)", sql) : as_decimal(sql, type.scale);
}

std::string wall_clock(const Call& call, size_t arg) {
  if (call.type(arg).id == TypeId::kTimestampTz || call.expr.type.id == TypeId::kTimestampTz) require_utc(call);
  return call.arg(arg);
}

std::string cast(const Call& call) {
  const Type to = call.expr.type;
  if (is_moment(call.type(0)) && is_moment(to))
    return fmt::format("CAST({} AS {})", wall_clock(call, 0), to.id == TypeId::kDate ? "DATE" : "DATETIME(6)");
  call.require(widens_number(call));
  return as_number(call.arg(0), to);
}

std::string arithmetic(const Call& call) {
  const Type result = call.expr.type;
  call.require(call.writer.is_stored() || (result.id == TypeId::kNumeric && result.scale <= kMostDecimals));
  return infix(call);
}

// Both take a decimal's half away from zero.
template <Pattern kPattern>
std::string of_decimal(const Call& call) {
  call.require(call.expr.type.id == TypeId::kNumeric);
  const std::string value = as_decimal(call.arg(0), call.type(0).scale);
  return as_decimal(fmt::format(fmt::runtime(kPattern.text.data()), value, kept_decimals(call)), call.expr.type.scale);
}

std::string null_if(const Call& call) {
  call.require(call.expr.type == call.type(0) && call.expr.type.is_number());
  return call.format("NULLIF({}, {})");
}

std::string like(const Call& call) {
  call.require(is_plain_text(call.type(0)) && call.constant(1).string().find('\\') == std::string::npos);
  return fmt::format("({} COLLATE utf8mb4_bin {}LIKE {})", call.text(0), call.id() == FunctionId::kLike ? "" : "NOT ",
                     call.arg(1));
}

std::string field(const Call& call) {
  static const std::map<Unit, std::string_view> kFields{
      {Unit::kYear, "YEAR({})"},      {Unit::kQuarter, "QUARTER({})"},
      {Unit::kMonth, "MONTH({})"},    {Unit::kWeek, "WEEK({}, 3)"},
      {Unit::kDay, "DAYOFMONTH({})"}, {Unit::kDayOfYear, "DAYOFYEAR({})"},
      {Unit::kHour, "HOUR({})"},      {Unit::kDayOfWeek, "(DAYOFWEEK({}) - 1)"},
      {Unit::kMinute, "MINUTE({})"},  {Unit::kIsoDayOfWeek, "(WEEKDAY({}) + 1)"}};
  return as_number(fmt::format(fmt::runtime(form_of_unit(call, kFields)), wall_clock(call, 1)), call.expr.type);
}

std::string truncation(const Call& call) {
  static const std::map<Unit, std::string_view> kStarts{
      {Unit::kYear, "DATE_FORMAT({}, '%Y-01-01')"},
      {Unit::kQuarter, "CONCAT(DATE_FORMAT({0}, '%Y-'), QUARTER({0}) * 3 - 2, '-01')"},
      {Unit::kMonth, "DATE_FORMAT({}, '%Y-%m-01')"},
      {Unit::kWeek, "DATE({0}) - INTERVAL WEEKDAY({0}) DAY"},
      {Unit::kDay, "DATE({})"},
      {Unit::kHour, "DATE_FORMAT({}, '%Y-%m-%d %H:00:00')"},
      {Unit::kMinute, "DATE_FORMAT({}, '%Y-%m-%d %H:%i:00')"},
      {Unit::kSecond, "DATE_FORMAT({}, '%Y-%m-%d %H:%i:%s')"}};
  return fmt::format("CAST({} AS DATETIME(6))",
                     fmt::format(fmt::runtime(form_of_unit(call, kStarts)), wall_clock(call, 1)));
}

// A sum of doubles that overflows is no error there, though a product that does is. So large values are added up at
// 2^-64 of their size.
std::string sum(const Fold& fold) {
  const std::string value = fold.arg();
  if (is_exact(fold.type())) return fold.apply("SUM", value);
  fold.require(fold.type().id == TypeId::kDouble && fold.over.empty());
  return fmt::format("IF({} > 1e288, {} * 18446744073709551616e0, {})",
                     fold.apply("MAX", fmt::format("ABS({})", value)),
                     fold.apply("SUM", fmt::format("{} / 18446744073709551616e0", value)), fold.apply("SUM", value));
}

std::string average(const Fold& fold) {
  fold.require(fold.function.result.id == TypeId::kDouble);
  return fmt::format("({} / {})", sum(fold), fold.apply("COUNT", fold.arg()));
}

// NULL comes before every value.
std::string order_items(const std::string& key, const Column& column, Direction direction) {
  const char* way = direction.descending ? " DESC" : "";
  const bool moves_nulls = column.nullable && direction.nulls_first == direction.descending;
  return (moves_nulls ? fmt::format("{} IS NULL{}, ", key, way) : "") + key + way;
}

}  // namespace

const Dialect& dialect() {
  using enum FunctionId;
  using plan::WindowFunction;
  static const Dialect kDialect{
      .name = "MySQL",
      .calls = with_standard(
          CallForms{{kNotDistinct, spelled<"({} <=> {})">},
                    {kCast, cast},
                    {kNullIf, null_if},
                    {kAdd, arithmetic},
                    {kSubtract, arithmetic},
                    {kMultiply, arithmetic},
                    {kNegate, of_decimal<"- {0}">},
                    {kAbs, of_decimal<"ABS({0})">},
                    {kRound, of_decimal<"ROUND({0}, {1})">},
                    {kTruncate, of_decimal<"TRUNCATE({0}, {1})">},
                    {kFloor, of_decimal<"FLOOR({0})">},
                    {kCeiling, of_decimal<"CEILING({0})">},
                    {kLike, like},
                    {kNotLike, like},
                    {kLength, [](const Call& call) { return fmt::format("CHAR_LENGTH({})", call.text(0)); }},
                    {kSubstring, [](const Call& call) { return substring(call, "SUBSTRING"); }},
                    {kLeft, [](const Call& call) { return substring(call, "SUBSTRING"); }},
                    {kDaysBetween, spelled<"DATEDIFF({}, {})">},
                    {kExtract, field},
                    {kTruncateTime, truncation}}),
      .folds =
          with_standard(FoldForms{{kSum, sum}, {kAverage, average}, {kBoolAnd, named<"MIN">}, {kBoolOr, named<"MAX">}}),
      .window_functions = {WindowFunction::kRowNumber, WindowFunction::kRank, WindowFunction::kDenseRank,
                           WindowFunction::kAggregate},
      .windows_since = 8,
      .order_items = order_items,
      .limit_clause = limit_and_offset,
      .most_subqueries = 30,
      .most_columns = 1000,
      .most_tables = 30};
  return kDialect;
}

}  // namespace tenon::planner::federation::mysql
