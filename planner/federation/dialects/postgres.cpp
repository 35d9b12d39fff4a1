// PostgreSQL's meanings are Tenon's, apart from collations and time zones.
#include "connectors/postgres/dialect.h"
#include "planner/federation/dialects/dialects.h"
#include "planner/federation/dialects/postgres_times.h"
#include "planner/federation/dialects/standard.h"
#include "vector/cast.h"

namespace tenon::planner::federation::postgres {
namespace {

// A bare whole number would be an integer, and overflow as one.
std::string literal(const Site& site, const Value& value) {
  const std::string sql = require_literal(site.syntax->literal(value), value);
  const Type type = value.type();
  const bool is_bare = !value.is_null() && is_exact(type) && type.scale == 0;
  return is_bare ? fmt::format("{}::{}", sql, type.internal_name()) : sql;
}

std::string widened(const std::string& sql, const Type& to) {
  return to.scale > 0 ? fmt::format("round({}, {})", sql, to.scale)
                      : fmt::format("CAST({} AS {})", sql, to.internal_name());
}

std::string convert(const Call& call) {
  const Type from = call.type(0);
  const Type to = call.expr.type;
  if (from.id == TypeId::kCidr && to.id == TypeId::kInet) return call.format("CAST({} AS inet)");
  if (is_moment(from) && is_moment(to)) return cast_moment(call);
  if (from.is_any_number() && to == TypeId::kPlainNumeric) return call.format("CAST({} AS numeric)");
  if (from.is_number() && to.is_number() && widens_number(call))
    return from.id == to.id && from.scale == to.scale ? call.arg(0) : widened(call.arg(0), to);
  const bool is_sure = (to.id == TypeId::kText && (from.is_integer() || from.is_numeric() ||
                                                   from.id == TypeId::kBoolean || from.id == TypeId::kUuid)) ||
                       (from.id == TypeId::kBoolean && to.id == TypeId::kInteger);
  call.require(is_sure || (from.is_any_number() && to.is_any_number() && (to.is_integer() || !from.is_float())));
  if (!is_sure) call.writer.note_can_fail();
  return fmt::format("CAST({} AS {})", call.arg(0), to.name());
}

// Its NUMERIC does not overflow.
void note_overflow(const Call& call) {
  if (!call.expr.type.is_numeric()) call.writer.note_can_fail();
}

template <Pattern kPattern>
std::string may_overflow(const Call& call) {
  note_overflow(call);
  return spelled<kPattern>(call);
}

std::string arithmetic(const Call& call) {
  note_overflow(call);
  return infix(call);
}

std::string division(const Call& call) {
  const Type result = call.expr.type;
  const plan::ExprPtr& divisor = call.expr.args[1];
  if (may_be_zero(divisor) || result.is_float() || (result.is_integer() && !divisor->is_constant()) ||
      (result.is_integer() && to_text(divisor->value) == "-1"))
    call.writer.note_can_fail();
  return call.format(call.id() == FunctionId::kModulo ? "({} % {})" : "({} / {})");
}

// It has no digits for a double.
template <Pattern kName>
std::string rounding(const Call& call) {
  call.require(call.count() == 1 || call.expr.type.is_numeric());
  return kName.text.data() + call.format(call.count() == 1 ? "({})" : "({}, {})");
}

std::string null_if(const Call& call) {
  const Type result = call.expr.type;
  call.require(is_plain_text(result) || result.is_any_number() || (result == call.type(0) && result == call.type(1)));
  const std::string sql = call.format("nullif({}, {})");
  return result.is_number() && result.id != call.type(1).id ? fmt::format("CAST({} AS {})", sql, result.internal_name())
                                                            : sql;
}

std::string extreme(const Call& call) {
  std::vector<std::string> args;
  for (size_t i = 0; i < call.count(); ++i) args.push_back(call.arg(i));
  return fmt::format("{}({})", call.id() == FunctionId::kGreatest ? "greatest" : "least", fmt::join(args, ", "));
}

// The server raises its own error for the subquery of two rows.
std::string only_value(const Call& call) {
  call.writer.note_can_fail();
  return call.format(
      "(CASE WHEN {1} > 1 THEN (SELECT {0} FROM generate_series(1, CASE WHEN {1} > 1 THEN 2 END)) ELSE {0} END)");
}

// A pattern that ends in its escape is an error only for some texts.
std::string like(const Call& call) {
  call.require(is_plain_text(call.type(0)) && !call.constant(1).string().ends_with('\\'));
  return call.format(call.id() == FunctionId::kLike ? "({} LIKE {})" : "({} NOT LIKE {})");
}

std::string equals_any(const Call& call) {
  const Type value = call.type(0);
  const Type element = call.type(1).element_type();
  call.require(value.id == element.id || (value.is_integer() && element.is_integer()) ||
               (is_plain_text(value) && is_plain_text(element)));
  return call.format("({} = ANY ({}))");
}

std::string array_element(const Call& call) {
  std::string sql = fmt::format("({})", call.arg(0));
  for (size_t i = 1; i < call.count(); ++i) sql += fmt::format("[{}]", call.arg(i));
  return sql;
}

// Only a column can hold JSON that Tenon does better not to read. A json fails on an escape that is no character.
template <Pattern kPattern>
std::string of_json(const Call& call) {
  call.require(!call.expr.args[0]->is_constant() || call.type(1).is_json());
  if (call.type(0).id == TypeId::kJson) call.writer.note_can_fail();
  return spelled<kPattern>(call);
}

std::string sum(const Fold& fold) {
  fold.require(fold.type().id != TypeId::kReal);
  return fold.apply("sum", fold.arg());
}

std::string average(const Fold& fold) {
  if (fold.function.result.id != TypeId::kDouble) return fold.apply("avg", fold.arg());
  return fmt::format("({} / {})", sum(fold), fold.apply("count", fold.arg()));
}

std::string any_value(const Fold& fold) {
  return fold.type().id == TypeId::kBoolean ? named<"bool_and">(fold) : min_or_max(fold);
}

std::string string_agg(const Fold& fold) {
  const plan::Exprs& args = fold.function.args;
  fold.require(!fold.distinct);
  return fold.filtered(
      fmt::format("string_agg({}, {} {})", fold.writer.value(args[0]), fold.writer.value(args[1]), fold.order_by()));
}

template <Pattern kName>
std::string percentile(const Fold& fold) {
  const plan::ExprPtr& fraction = fold.function.args[0];
  fold.require(fraction->is_constant() && fold.order.size() == 1);
  return fold.filtered(fmt::format("{}({}) WITHIN GROUP (ORDER BY {})", kName.text.data(), fold.writer.value(fraction),
                                   fold.writer.order_items({fold.function.args[1], fold.order[0].direction})));
}

bool has_type(const Type& type) {
  using enum TypeId;
  if (type.id == kArray) return connectors::postgres::has_exact_arrays(type.element_type());
  return type.is_numeric() || type.is_json() || type.id == kTimeTz || type.id == kInet || type.id == kCidr;
}

std::string order_item(const std::string& key, const Column& column, Direction direction) {
  const char* nulls = direction.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  return key + (direction.descending ? " DESC" : "") +
         (column.nullable && direction.nulls_first != direction.descending ? nulls : "");
}

}  // namespace

const Dialect& dialect() {
  using enum FunctionId;
  static const Dialect kDialect{
      .name = "PostgreSQL",
      .calls = with_standard(CallForms{{kCast, convert},
                                       {kNullIf, null_if},
                                       {kGreatest, extreme},
                                       {kLeast, extreme},
                                       {kOnlyValue, only_value},
                                       {kAdd, arithmetic},
                                       {kSubtract, arithmetic},
                                       {kMultiply, arithmetic},
                                       {kDivide, division},
                                       {kModulo, division},
                                       {kNegate, may_overflow<"(- {})">},
                                       {kAbs, may_overflow<"abs({})">},
                                       {kRound, rounding<"round">},
                                       {kTruncate, rounding<"trunc">},
                                       {kFloor, rounding<"floor">},
                                       {kCeiling, rounding<"ceil">},
                                       {kLike, like},
                                       {kNotLike, like},
                                       {kConcatenate, spelled<"({} || {})">},
                                       {kLength, spelled<"length({})">},
                                       {kPosition, spelled<"strpos({}, {})">},
                                       {kStartsWith, spelled<"(strpos({}, {}) = 1)">},
                                       {kSubstring, [](const Call& call) { return substring(call, "substr"); }},
                                       {kLeft, spelled<"left({}, {})">},
                                       {kTrimBoth, trimmed},
                                       {kTrimStart, trimmed},
                                       {kTrimEnd, trimmed},
                                       {kReplace, spelled<"replace({}, {}, {})">},
                                       {kReverse, spelled<"reverse({})">},
                                       {kMd5, spelled<"md5({})">},
                                       {kJsonMember, of_json<"({} -> {})">},
                                       {kJsonMemberText, of_json<"({} ->> {})">},
                                       {kJsonAtPath, of_json<"({} #> {})">},
                                       {kJsonAtPathText, of_json<"({} #>> {})">},
                                       {kJsonContains, of_json<"({} @> {})">},
                                       {kJsonIsContained, of_json<"({} <@ {})">},
                                       {kJsonHasKey, of_json<"({} ? {})">},
                                       {kJsonHasAnyKey, of_json<"({} ?| {})">},
                                       {kJsonHasAllKeys, of_json<"({} ?& {})">},
                                       {kIsSubnet, spelled<"({} << {})">},
                                       {kIsSubnetOrEqual, spelled<"({} <<= {})">},
                                       {kIsSupernet, spelled<"({} >> {})">},
                                       {kIsSupernetOrEqual, spelled<"({} >>= {})">},
                                       {kNetworksOverlap, spelled<"({} && {})">},
                                       {kArrayContains, spelled<"({} @> {})">},
                                       {kArrayIsContained, spelled<"({} <@ {})">},
                                       {kArraysOverlap, spelled<"({} && {})">},
                                       {kCardinality, spelled<"cardinality({})">},
                                       {kEqualsAny, equals_any},
                                       {kElement, array_element},
                                       {kAddDays, may_overflow<"({} + {})">},
                                       {kSubtractDays, may_overflow<"({} - {})">},
                                       {kDaysBetween, spelled<"({} - {})">},
                                       {kAddInterval, add_interval},
                                       {kSubtractInterval, add_interval},
                                       {kExtract, time_field},
                                       {kTruncateTime, time_truncation}}),
      .folds = with_standard(FoldForms{{kSum, sum},
                                       {kAverage, average},
                                       {kAnyValue, any_value},
                                       {kBoolAnd, named<"bool_and">},
                                       {kBoolOr, named<"bool_or">},
                                       {kStringAgg, string_agg},
                                       {kSampleVariance, of_doubles<"var_samp">},
                                       {kPopulationVariance, of_doubles<"var_pop">},
                                       {kSampleDeviation, of_doubles<"stddev_samp">},
                                       {kPopulationDeviation, of_doubles<"stddev_pop">},
                                       {kContinuousPercentile, percentile<"percentile_cont">},
                                       {kDiscretePercentile, percentile<"percentile_disc">}}),
      .window_functions = all_window_functions(),
      .frames = Dialect::Frames::kWithExclusions,
      .has_type = has_type,
      .literal = literal,
      .order_items = order_item,
      .limit_clause = limit_and_offset,
      .duration = [](int64_t micros) { return fmt::format("INTERVAL '{} microseconds'", micros); },
      .has_filter_clause = true,
      .has_full_joins = true,
      .hashes_joins = true,
      .most_subqueries = 100,
      .most_columns = 1600,
      .most_tables = 100};
  return kDialect;
}

}  // namespace tenon::planner::federation::postgres
