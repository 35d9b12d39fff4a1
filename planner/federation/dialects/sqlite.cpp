// SQLite compares only the integers and texts whose types it enforces. Its sums overflow, and its arithmetic turns to
// doubles, where Tenon's do not.
#include "planner/federation/dialects/dialects.h"
#include "planner/federation/dialects/standard.h"

namespace tenon::planner::federation::sqlite {
namespace {

std::string cast(const Call& call) {
  call.require(widens_number(call) && (call.expr.type.is_integer() || call.writer.is_stored()));
  return call.arg(0);
}

std::string arithmetic(const Call& call) {
  call.require(call.writer.is_stored());
  return infix(call);
}

std::string order_item(const std::string& key, const Column& /*column*/, Direction direction) {
  return key + (direction.descending ? " DESC" : "") + (direction.nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

}  // namespace

const Dialect& dialect() {
  using enum FunctionId;
  static const Dialect kDialect{.name = "SQLite",
                                .calls = with_standard(CallForms{{kNotDistinct, spelled<"({} IS {})">},
                                                                 {kCast, cast},
                                                                 {kAdd, arithmetic},
                                                                 {kSubtract, arithmetic},
                                                                 {kMultiply, arithmetic}}),
                                .folds = with_standard(FoldForms{}),
                                .order_items = order_item,
                                .limit_clause = limit_and_offset,
                                .has_filter_clause = true,
                                .hashes_groups = false,
                                .most_subqueries = 8,
                                .most_columns = 1000,
                                .most_tables = 30};
  return kDialect;
}

}  // namespace tenon::planner::federation::sqlite
