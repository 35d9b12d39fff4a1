// profile() and profile_join(). Both become ordinary plans, so grants, threads and spilling apply as to any query.
#include <fmt/format.h>

#include <utility>

#include "expression/arrays/syntax.h"
#include "expression/profile/column_profile.h"
#include "sql/bind/binder.h"
#include "sql/text/table_name.h"

namespace tenon::sql {
namespace {

Table bind_generated(Binder& binder, Level& level, const std::string& sql) {
  try {
    const std::shared_ptr<const Statement> statement = read_statement(sql);
    const GrammarText* text = std::exchange(binder.text, &statement->grammar_text());
    const Pins pins = std::exchange(binder.pins, {});
    Table table = binder.materialise(bind_query(binder, &level, as_select(statement->tree())));
    binder.pins = pins;
    binder.text = text;
    return table;
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
}

size_t most_exact_values(const Settings& settings, size_t columns) {
  constexpr size_t kBytesForValue = 256;
  const size_t bytes = std::min(settings.memory_limit / 4 / settings.threads, 64 * kMegabyte);
  return std::clamp<size_t>(bytes / kBytesForValue / columns, 100, 100'000);
}

struct JoinSide {
  std::string label;
  std::string table;  // as SQL
  std::vector<std::string> keys;
  std::vector<Type> types;

  [[nodiscard]] std::string key_list() const { return fmt::format("{}", fmt::join(keys, ", ")); }
};

void read_key_pairs(std::string_view text, JoinSide& left, JoinSide& right) {
  for (const std::string_view pair : split_outside_quotes(text, ',')) {
    const std::vector<std::string_view> names = split_outside_quotes(pair, '=');
    if (names.size() > 2 || unquoted_name(names.front()).empty() || unquoted_name(names.back()).empty()) {
      throw Error(SqlState::kSyntaxError, "\"{}\" is not a list of keys", text)
          .hint("Write 'id', or 'left_id = right_id', with commas between several.");
    }
    left.keys.push_back(enquote(unquoted_name(names.front()), '"'));
    right.keys.push_back(enquote(unquoted_name(names.back()), '"'));
  }
}

// Gives both sides' keys the form in which they are compared, and says which are then text.
std::vector<bool> make_comparable(const Settings& settings, JoinSide& left, JoinSide& right) {
  std::vector<bool> is_text;
  for (size_t i = 0; i < left.keys.size(); ++i) {
    const std::optional<Type> common = expression::find_common_type(
        {expression::make_column(0, left.types[i]), expression::make_column(1, right.types[i])});
    is_text.push_back(!common || common->is_string());
    for (std::string* key : {&left.keys[i], &right.keys[i]}) {
      if (is_text[i]) *key = fmt::format("CAST({} AS text)", *key);
      if (is_text[i] && !settings.case_sensitive_joins) *key = fmt::format("casefold({})", *key);
    }
  }
  return is_text;
}

// Orphans of each side that would find a partner if every text key were changed by `pattern`.
std::string near_miss_query(const std::vector<bool>& is_text, std::string_view pattern) {
  if (std::ranges::count(is_text, true) == 0) return "SELECT 0 AS l, 0 AS r";
  std::vector<std::string> keys;
  for (size_t i = 0; i < is_text.size(); ++i)
    keys.push_back(fmt::format(fmt::runtime(is_text[i] ? pattern : "{}"), fmt::format("k{}", i)));
  return fmt::format(R"(
    SELECT coalesce(sum(lone_l) FILTER (WHERE r > 0), 0) AS l, coalesce(sum(lone_r) FILTER (WHERE l > 0), 0) AS r
    FROM (SELECT max(l) AS l, max(r) AS r, sum(l) FILTER (WHERE r = 0) AS lone_l, sum(r) FILTER (WHERE l = 0) AS lone_r
          FROM "join keys" WHERE whole GROUP BY {}))",
                     fmt::join(keys, ", "));
}

// `own` and `other` are l and r, the columns that count each side's rows of a key.
std::string side_query(const JoinSide& side, char own, char other, const std::string& key_text) {
  std::vector<std::string> types;
  for (const Type& type : side.types) types.push_back(type.name());
  return fmt::format(R"(
    SELECT {label} AS side, {types} AS key_type, "rows", matched_rows, round(matched_rows::float8 / nullif("rows", 0), 6) AS match_rate,
           "rows" - matched_rows - null_keys AS orphan_rows, an_orphan, null_keys, distinct_keys, duplicate_keys, most_repeats,
           a.{own}::bigint AS near_misses, c.{own}::bigint AS by_case, s.{own}::bigint AS by_spaces,
           z.{own}::bigint AS by_zeros, join_rows
    FROM (SELECT coalesce(sum({own}), 0)::bigint AS "rows",
                 coalesce(sum({own}) FILTER (WHERE whole AND {other} > 0), 0)::bigint AS matched_rows,
                 min({key}) FILTER (WHERE whole AND {other} = 0) AS an_orphan,
                 coalesce(sum({own}) FILTER (WHERE NOT whole), 0)::bigint AS null_keys,
                 count(*) FILTER (WHERE whole) AS distinct_keys,
                 count(*) FILTER (WHERE whole AND {own} > 1) AS duplicate_keys,
                 coalesce(max({own}) FILTER (WHERE whole), 0) AS most_repeats,
                 coalesce(sum(l * r) FILTER (WHERE whole), 0)::bigint AS join_rows
          FROM "join keys" WHERE {own} > 0),
         "near at all" a, "near by case" c, "near by spaces" s, "near by zeros" z)",
                     fmt::arg("label", enquote(side.label, '\'')),
                     fmt::arg("types", enquote(fmt::format("{}", fmt::join(types, ", ")), '\'')), fmt::arg("own", own),
                     fmt::arg("other", other), fmt::arg("key", key_text));
}

}  // namespace

Table bind_profile(Binder& binder, Level& level, std::span<const std::string> arguments) {
  Table source = bind_generated(binder, level, "SELECT * FROM " + table_or_path(arguments[0]));
  refuse(source.ids.empty(), "the profile of a table without columns");
  const size_t most_exact = most_exact_values(binder.options.settings, source.ids.size());
  const Type packed = Type::array_of(TypeId::kText);
  plan::Aggregate aggregate;
  plan::Expand rows{{binder.add_column(TypeId::kText, "column_name"), binder.add_column(TypeId::kText, "type"),
                     binder.add_column(packed, "profile")}};
  for (size_t i = 0; i < source.ids.size(); ++i) {
    const ExprPtr column = binder.ref(source.ids[i]);
    const ColumnId id = binder.add_column(packed, "profile");
    aggregate.calls.push_back({id, expression::profile_aggregate(column, most_exact, binder.context)});
    rows.variants.push_back({expression::make_constant(Value::text(source.names[i])),
                             expression::make_constant(Value::text(column->type.name())), binder.ref(id)});
  }
  BoundQuery query{.outputs = {{"column_name", binder.ref(rows.ids[0])}, {"type", binder.ref(rows.ids[1])}}};
  int32_t place = 0;
  for (const Column& field : expression::profile_fields()) {
    const expression::Subscript subscript{.upper = expression::make_constant(Value::integer(++place))};
    const ExprPtr text = expression::make_subscripted(binder.ref(rows.ids[2]), {&subscript, 1}, binder.context);
    query.outputs.push_back({field.name, binder.cast(text, field.type)});
  }
  query.node = plan::make_node(std::move(rows), plan::make_node(std::move(aggregate), std::move(source.node)));
  return binder.materialise(std::move(query));
}

Table bind_join_profile(Binder& binder, Level& level, std::span<const std::string> arguments) {
  JoinSide left{"left", table_or_path(arguments[0])};
  JoinSide right{"right", table_or_path(arguments[1])};
  read_key_pairs(arguments[2], left, right);
  for (JoinSide* side : {&left, &right}) {
    const size_t hints = binder.plan.hints.size();
    const Table keys = bind_generated(binder, level, fmt::format("SELECT {} FROM {}", side->key_list(), side->table));
    side->types = binder.plan.columns.types(keys.ids);
    binder.plan.hints.resize(hints);
  }
  const std::vector<bool> is_text = make_comparable(binder.options.settings, left, right);
  std::vector<std::string> names;
  for (size_t i = 0; i < is_text.size(); ++i) names.push_back(fmt::format("k{}", i));
  const std::string keys = fmt::format("{}", fmt::join(names, ", "));
  const std::string key_text = fmt::format("{}::text", fmt::join(names, "::text || ', ' || "));
  const std::string no_spaces = R"(translate({}, E' \t\r\n\u00a0', ''))";
  return bind_generated(
      binder, level,
      fmt::format(R"(
    WITH "join keys" AS (
           SELECT {keys}, {whole} IS NOT NULL AS whole, count(*) FILTER (WHERE is_left) AS l, count(*) FILTER (WHERE NOT is_left) AS r
           FROM (SELECT {left_keys}, true FROM {left} UNION ALL SELECT {right_keys}, false FROM {right}) k ({keys}, is_left)
           GROUP BY {keys}),
         "near by case" AS ({by_case}), "near by spaces" AS ({by_spaces}), "near by zeros" AS ({by_zeros}),
         "near at all" AS ({at_all})
    {left_row} UNION ALL {right_row} ORDER BY side)",
                  fmt::arg("keys", keys), fmt::arg("whole", fmt::format("{}", fmt::join(names, " IS NOT NULL AND "))),
                  fmt::arg("left_keys", left.key_list()), fmt::arg("left", left.table),
                  fmt::arg("right_keys", right.key_list()), fmt::arg("right", right.table),
                  fmt::arg("by_case", near_miss_query(is_text, "casefold({})")),
                  fmt::arg("by_spaces", near_miss_query(is_text, no_spaces)),
                  fmt::arg("by_zeros", near_miss_query(is_text, "ltrim({}, '0')")),
                  fmt::arg("at_all", near_miss_query(is_text, "ltrim(casefold(" + no_spaces + "), '0')")),
                  fmt::arg("left_row", side_query(left, 'l', 'r', key_text)),
                  fmt::arg("right_row", side_query(right, 'r', 'l', key_text))));
}

}  // namespace tenon::sql
