#include "connectors/trino/dialect.h"
#include "connectors/trino/errors.h"
#include "planner/federation/dialects/trino/forms.h"

namespace tenon::planner::federation::trino {
namespace {

std::string to_number(const Call& call, Type from, Type to) {
  constexpr int kDigitsOfDouble = 15;
  std::string sql = call.arg(0);
  if (to.id == TypeId::kDouble) {
    // Trino rounds twice for a decimal of 16 to 18 digits, and once for a wider one.
    const bool is_long = from.id == TypeId::kNumeric && from.precision > kDigitsOfDouble;
    return cast_to(is_long ? cast_to(sql, Type::numeric(Type::kMaxPrecision, from.scale)) : sql, to);
  }
  call.require(is_exact(from) && is_exact(to));
  const bool may_overflow = call.expr.function->traits.can_fail && to.precision < Type::kMaxPrecision;
  if (may_overflow) call.writer.note_can_fail();
  // Trino computes with the digits that a value needs, and is quicker with fewer.
  return from.id == to.id && from.scale == to.scale && !may_overflow ? sql : cast_to(sql, to);
}

std::string to_string_type(const Call& call, Type from, Type to) {
  const auto without_blanks = [](const std::string& sql) { return fmt::format("trim(TRAILING ' ' FROM {})", sql); };
  call.require(from.is_string() || is_exact(from) || from.id == TypeId::kBoolean || from.id == TypeId::kUuid);
  std::string sql = from.is_string() ? call.arg(0) : cast_to(call.arg(0), TypeId::kText);
  if (from.id == TypeId::kChar && to.id != TypeId::kChar) sql = without_blanks(sql);
  if (to.length == 0) return sql;
  if (from.length == 0 || from.length > to.length) {
    std::string cut = fmt::format("substr({}, 1, {})", sql, to.length);
    if (call.expr.function->constants.at(0) == Value::boolean(false)) {
      call.writer.note_can_fail();
      const std::string failure =
          connectors::trino::failure(SqlState::kStringDataRightTruncation, "value too long for type " + to.name());
      cut = fmt::format("IF(length({}) > {}, {}, {})", without_blanks(sql), to.length, failure, cut);
    }
    sql = std::move(cut);
  }
  return to.id == TypeId::kChar ? connectors::trino::padded(sql, to.length) : sql;
}

}  // namespace

std::string convert(const Call& call) {
  const Type from = call.type(0);
  const Type to = call.expr.type;
  if (from.is_number() && to.is_number()) return to_number(call, from, to);
  if (to.is_string()) return to_string_type(call, from, to);
  if (is_moment(from) && is_moment(to)) return from_wall_clock(call, wall_clock(call, 0));
  call.require((from.id == TypeId::kBoolean && to.is_integer()) || (from.is_integer() && to.id == TypeId::kBoolean));
  return cast_to(call.arg(0), to);
}

}  // namespace tenon::planner::federation::trino
