#include "connectors/trino/relay.h"

#include <fmt/format.h>

#include "connectors/mysql/wrapper.h"
#include "connectors/remote/sql_wrapper.h"
#include "connectors/trino/dialect.h"

namespace tenon::connectors::trino {
namespace {

struct RelayedForms {
  std::string sent;            // in the source's SQL
  std::string received = "@";  // in Trino's
};

bool is_mysql(const remote::SqlTable& table) { return table.server().kind() == mysql::kKind; }

std::string cast_to(std::string_view sql, Type type) { return fmt::format("CAST({} AS {})", sql, *value_type(type)); }

// Trino hands comparisons of text back to a source, but none of bytes.
RelayedForms from_postgres(const remote::SqlColumn& column, Type type, const remote::Dialect& source) {
  if (type.id == TypeId::kNumeric) return {fmt::format("{}::{}", column.sql, type.name())};
  // Trino would hand a join's bounds for a bare column back, and writes a year before 1 so that PostgreSQL refuses it.
  if (type.id == TypeId::kTimestamp) return {source.selected(column.sql, type), "date_add('second', 0, @)"};
  if (!type.is_string()) return {source.selected(column.sql, type)};
  const std::string text = "from_utf8(@)";
  return {fmt::format("convert_to({}::text, 'UTF8')", column.sql),
          type.id == TypeId::kChar ? padded(text, type.length) : text};
}

RelayedForms from_mysql(const remote::SqlColumn& column, Type type, const remote::Dialect& source) {
  const std::string whole = fmt::format("CAST({} AS SIGNED)", column.sql);
  if (type.is_integer()) return {whole, cast_to("@", type)};
  if (type.is_float()) return {fmt::format("({} + 0e0)", column.sql), cast_to("@", type)};
  if (type.is_string()) return {source.text_key(column.sql), "from_utf8(@)"};
  switch (type.id) {
    case TypeId::kBoolean: return {whole, "CAST(CAST(@ AS varchar) AS boolean)"};
    case TypeId::kNumeric: return {cast_to(column.sql, type)};
    case TypeId::kBytea: return {fmt::format("CAST({} AS BINARY)", column.sql)};
    // Only this form does not depend on the connection's time zone. It is 0 for the zero date.
    case TypeId::kTimestampTz:
      return {fmt::format("CAST(UNIX_TIMESTAMP({}) * 1000000 AS SIGNED)", column.indexed),
              cast_to("from_unixtime_nanos(NULLIF(CAST(@ AS bigint), 0) * 1000)", type)};
    default: return {source.text_key(column.sql), cast_to("from_utf8(@)", type)};
  }
}

}  // namespace

std::optional<remote::Select> select_to_relay(const remote::SqlTable& table) {
  const Options& options = table.server().login().options;
  if (!options.contains(remote::kTrinoCatalogOption)) return std::nullopt;
  remote::Select select = table.under_alias("t");
  if (!is_mysql(table)) return select;
  // Trino's connection to MySQL is in no database.
  remote::Place place = table.place();
  if (place.schema.empty()) place.schema = find_option(options, "dbname").value_or("");
  select.from = place.sql(table.dialect()) + " t";
  return place.query.empty() && !place.schema.empty() ? std::optional(select) : std::nullopt;
}

// A moment's text depends on the connection's time zone.
bool can_relay(const remote::SqlColumn& column) {
  return column.fetched != Type(TypeId::kText) || column.column.type.id == TypeId::kJson;
}

// Tenon's own connections to MySQL set the time zone, and what a backslash means.
bool can_relay(const remote::SqlTable& table, const std::string& condition, std::span<const Type> types) {
  return !is_mysql(table) || (condition.find('\\') == std::string::npos &&
                              std::ranges::find(types, Type(TypeId::kTimestampTz)) == types.end());
}

remote::Select relayed(const remote::SqlTable& table, remote::Select select, const std::string& alias) {
  remote::Select result;
  std::vector<std::string> items;
  for (remote::SqlColumn& column : select.columns) {
    Type type = column.fetched.value_or(column.column.type);
    // Trino has no 24:00:00, and no such intervals, and not the meaning of an enum or an array, so Tenon converts
    // these.
    const bool is_text = type.id == TypeId::kTime || type.id == TypeId::kInterval || !type.is_basic();
    if (is_text) column.fetched = type = TypeId::kText;

    const RelayedForms passage = (is_mysql(table) ? from_mysql : from_postgres)(column, type, table.dialect());
    items.push_back(fmt::format("{} AS v{}", passage.sent, items.size()));
    const std::string sql = remote::with_reference(passage.received, fmt::format("{}.v{}", alias, items.size() - 1));
    result.columns.push_back(
        {.column = column.column, .sql = sql, .key = column.fetched ? "" : sql, .fetched = column.fetched});
  }
  if (items.empty()) items.emplace_back("1 AS v0");
  const std::string query = fmt::format("SELECT {} FROM {}{}{}", fmt::join(items, ", "), select.from,
                                        select.where.empty() ? "" : " WHERE ", fmt::join(select.where, " AND "));
  const std::string catalog = *find_option(table.server().login().options, remote::kTrinoCatalogOption);
  result.from =
      fmt::format("TABLE({}.system.query(query => {})) {}", dialect()->name(catalog), dialect()->quoted(query), alias);
  return result;
}

}  // namespace tenon::connectors::trino
