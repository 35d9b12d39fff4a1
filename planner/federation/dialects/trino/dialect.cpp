// Trino's clauses and limits.
#include "connectors/trino/dialect.h"

#include "planner/federation/dialects/dialects.h"
#include "planner/federation/dialects/trino/forms.h"

namespace tenon::planner::federation::trino {
namespace {

// It puts NaN where it puts NULL, and -0 before 0.
std::string order_items(const std::string& key, const Column& column, Direction direction) {
  const std::string way =
      fmt::format("{}{}", direction.descending ? " DESC" : "", direction.nulls_first ? " NULLS FIRST" : "");
  if (column.type.is_float()) return fmt::format("is_nan({0}){1}, {0} + 0e0{1}", key, way);
  return (column.type.id == TypeId::kUuid ? cast_to(key, TypeId::kText) : key) + way;
}

std::string limit_clause(const plan::Limit& limit, bool keeps_ties) {
  if (limit.offset > INT32_MAX || limit.count.value_or(0) > INT32_MAX - limit.offset)
    throw NoForm("a LIMIT or OFFSET of this size");
  std::string clause = limit.offset > 0 ? fmt::format(" OFFSET {}", limit.offset) : "";
  if (!limit.count) return clause;
  return clause + fmt::format(fmt::runtime(keeps_ties ? " FETCH FIRST {} ROWS WITH TIES" : " LIMIT {}"), *limit.count);
}

std::string duration(int64_t micros) {
  constexpr int64_t kMicrosPerMilli = 1000;
  if (micros % kMicrosPerMilli != 0) throw NoForm("this offset in a RANGE frame");
  return fmt::format("parse_duration('{}ms')", micros / kMicrosPerMilli);
}

Numbers count_to(size_t count, const std::string& name) {
  return {fmt::format("UNNEST(sequence(1, {})) AS {} (n)", count, name), name + ".n"};
}

// Its sequence() has at most 10,000 members, so one of them counts runs of that length.
Numbers series(const std::string& start, const std::string& stop, Type type, const std::string& name) {
  constexpr int kRun = 10'000;
  return {fmt::format("UNNEST(IF({1} >= {0}, sequence(0, ({1} - {0}) / {2}))) AS {3}_run (n) CROSS JOIN "
                      "UNNEST(sequence({0} + {3}_run.n * {2}, least({1}, {0} + {3}_run.n * {2} + {4}))) AS {3} (n)",
                      cast_to(start, TypeId::kBigint), cast_to(stop, TypeId::kBigint), kRun, name, kRun - 1),
          cast_to(name + ".n", type)};
}

}  // namespace

std::string cast_to(const std::string& sql, Type type) {
  const std::optional<std::string> name = connectors::trino::value_type(type);
  if (!name) throw NoForm(fmt::format("type {}", type.base_name()));
  return fmt::format("CAST({} AS {})", sql, *name);
}

// There NaN equals nothing. Its bits are always the same, and the sum turns -0 into 0.
std::string equality_key(const std::string& key, Type type) {
  return type.is_float() ? fmt::format("to_ieee754_64({} + 0e0)", key) : key;
}

const Dialect& dialect() {
  static const Dialect kDialect{
      .name = "Trino",
      .calls = call_forms(),
      .folds = fold_forms(),
      .window_functions = all_window_functions(),
      .frames = Dialect::Frames::kWithOffsets,
      .literal = [](const Site& /*site*/,
                    const Value& value) { return require_literal(connectors::trino::literal(value), value); },
      .order_items = order_items,
      .limit_clause = limit_clause,
      .equality_key = equality_key,
      .duration = duration,
      .count_to = count_to,
      .series = series,
      // It neither moves a condition that calls random(), nor tries it before the others.
      .fence = "random() < 1",
      .has_filter_clause = true,
      .has_full_joins = true,
      .hashes_joins = true,
      .builds_right_side = true,
      .has_scalar_joins = true,
      .nests_grouped_keys = true,
      .hides_ranges = true,
      .longest_query = connectors::trino::kLongestQuery,
      .most_subqueries = 200,
      // The default for query.max-stage-count is 150.
      .most_stages = 120};
  return kDialect;
}

}  // namespace tenon::planner::federation::trino
