#include "connectors/remote/whole_write.h"

#include <fmt/format.h>

#include "connectors/remote/kept_values.h"
#include "connectors/remote/write_statements.h"

namespace tenon::connectors::remote {
namespace {

// Whether the column stores every value of the type that it has in Tenon, or refuses it.
bool keeps_all(const TargetColumn& column, const Type& type) {
  const SpelledType spelled(column.type);
  if (!column.keeps || type.id == TypeId::kBoolean || type.id == TypeId::kDate) return true;
  if (type.is_string()) return spelled.name == "varchar" || spelled.name == "character";
  return type.is_float() ? !spelled.scale : type.is_number() && spelled.name != "year";
}

// Empty unless the query reads the target alone in its FROM, so that the write can be said as one statement on that.
std::string own_alias(const Dialect& dialect, const Write& write, const WholeWrite& whole) {
  const std::string start = write.place.sql(dialect) + " ";
  const std::string& from = whole.select.from;
  const bool is_plain = whole.branches.size() == 1 && !whole.has_branch && whole.select.tail.empty() &&
                        from.starts_with(start) && from.find_first_of(" ,", start.size()) == std::string::npos;
  return is_plain ? from.substr(start.size()) : "";
}

std::string assigned_sql(const Dialect& dialect, const Write& write, size_t column, const std::string& sql) {
  if (dialect.traits.product != Product::kPostgres) return sql;
  return fmt::format("({})::{}", sql, write.target.find(write.columns[column].name)->bare_type);
}

std::vector<Column> columns_of(const Write& write, const WholeWrite::Branch& branch) {
  std::vector<Column> columns;
  for (const size_t column : branch.columns) columns.push_back(write.columns[column]);
  return columns;
}

// With the names c0, c1, and so on.
std::string numbered_query(const Select& select) {
  std::vector<std::string> items;
  for (const SqlColumn& column : select.columns) items.push_back(fmt::format("{} AS c{}", column.sql, items.size()));
  return fmt::format("SELECT {} FROM {}{}{}{}", fmt::join(items, ", "), select.from,
                     select.where.empty() ? "" : " WHERE ", fmt::join(select.where, " AND "), select.tail);
}

std::string insert_from(const Dialect& dialect, const Write& write, const WholeWrite::Branch& branch,
                        const std::string& rows) {
  std::vector<std::string> items;
  for (const size_t column : branch.columns)
    items.push_back(assigned_sql(dialect, write, column, fmt::format("s.c{}", column)));
  return fmt::format("INSERT INTO {} {} SELECT {} FROM {}", write.place.sql(dialect),
                     items.empty() ? "" : column_list(dialect, columns_of(write, branch)), fmt::join(items, ", "),
                     rows);
}

uint64_t count_in(const TextRows& rows, size_t column = 0) { return std::stoull(rows.at(0).at(column)); }

uint64_t change_in_place(TargetConnection& connection, const Write& write, const WholeWrite& whole,
                         const std::string& alias) {
  const Dialect& dialect = *connection.dialect();
  const Select& select = whole.select;
  const WholeWrite::Branch& branch = whole.branches[0];
  const bool is_mysql = dialect.traits.product == Product::kMysql;
  const std::string where = select.where.empty() ? "" : fmt::format(" WHERE {}", fmt::join(select.where, " AND "));
  const auto value = [&](size_t i) {
    return assigned_sql(dialect, write, branch.columns[i], select.columns[branch.columns[i]].sql);
  };
  if (branch.kind == WriteKind::kDelete)
    return connection.count_changed(fmt::format("DELETE {} FROM {}{}", is_mysql ? alias : "", select.from, where));
  // MySQL does not count a row that keeps its values.
  const uint64_t matched =
      is_mysql ? count_in(connection.ask(fmt::format("SELECT count(*) FROM {}{} FOR UPDATE", select.from, where))) : 0;
  return std::max(
      matched, connection.count_changed(fmt::format(
                   "UPDATE {} SET {}{}", select.from,
                   assignment_list(dialect, write.target, columns_of(write, branch), branch.defaulted, value), where)));
}

// A row that another transaction has changed meanwhile has a new id, and so is missed.
uint64_t change_by_row_ids(TargetConnection& connection, const Write& write, const WholeWrite& whole) {
  const Dialect& dialect = *connection.dialect();
  const size_t first_id = write.columns.size();
  const size_t branch_column = first_id + write.identity.size();
  std::string same_row = fmt::format("t.ctid = s.c{}::tid", first_id);
  if (write.identity.size() > 1) same_row += fmt::format(" AND t.tableoid = s.c{}::oid", first_id + 1);
  std::string sql = fmt::format("WITH tenon_rows AS MATERIALIZED ({})", numbered_query(whole.select));
  std::vector<std::string> counts;
  for (const WholeWrite::Branch& branch : whole.branches) {
    const std::string is_own = whole.has_branch ? fmt::format("s.c{} = {}", branch_column, counts.size()) : "true";
    const auto value = [&](size_t i) {
      return assigned_sql(dialect, write, branch.columns[i], fmt::format("s.c{}", branch.columns[i]));
    };
    const std::string table = write.place.sql(dialect);
    const std::string statement =
        branch.kind == WriteKind::kInsert ? insert_from(dialect, write, branch, "tenon_rows s WHERE " + is_own)
        : branch.kind == WriteKind::kDelete
            ? fmt::format("DELETE FROM {} t USING tenon_rows s WHERE {} AND {}", table, same_row, is_own)
            : fmt::format("UPDATE {} t SET {} FROM tenon_rows s WHERE {} AND {}", table,
                          assignment_list(dialect, write.target, columns_of(write, branch), branch.defaulted, value),
                          same_row, is_own);
    sql += fmt::format(", tenon_{} AS ({} RETURNING 1)", counts.size(), statement);
    counts.push_back(fmt::format("(SELECT count(*) FROM tenon_{})", counts.size()));
  }
  const std::string repeat =
      whole.has_repeat ? fmt::format("max(c{})", branch_column + (whole.has_branch ? 1 : 0)) : "1";
  const TextRows answer = connection.ask(
      fmt::format("{} SELECT {}, count(*), coalesce({}, 1) FROM tenon_rows", sql, fmt::join(counts, " + "), repeat));
  if (count_in(answer, 2) > 1) throw row_changed_twice("MERGE");
  if (count_in(answer, 0) != count_in(answer, 1)) throw concurrent_change(write.place);
  return count_in(answer, 0);
}

bool is_insert(const WholeWrite& whole) { return !whole.has_branch && whole.branches[0].kind == WriteKind::kInsert; }

}  // namespace

Error row_changed_twice(std::string_view statement) {
  return Error(SqlState::kCardinalityViolation, "{} command cannot affect row a second time", statement)
      .hint("Make sure that no two source rows have the same key, or match the same row.");
}

void check_whole(const Dialect& dialect, const Write& write, const WholeWrite& whole) {
  const Product product = dialect.traits.product;
  bool is_exact = (product == Product::kPostgres || product == Product::kMysql) && write.target.rolls_back;
  for (size_t i = 0; i < write.columns.size() && is_exact; ++i) {
    const TargetColumn* column = write.target.find(write.columns[i].name);
    is_exact = column != nullptr && keeps_all(*column, write.columns[i].type) && !whole.select.columns[i].fetched &&
               (!column->replaces_null || !whole.select.columns[i].column.nullable);
  }
  if (!is_exact) throw Declined();
  if (is_insert(whole)) return;
  const bool is_in_place = !own_alias(dialect, write, whole).empty();
  if (product == Product::kPostgres ? !is_in_place && (write.identity.empty() || write.identity[0].name != "ctid")
                                    : !is_in_place || whole.table_count > 1)
    throw Declined();
  // In MySQL an assignment sees those before it.
  for (size_t later = 0; later < write.columns.size() && product == Product::kMysql; ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      if (whole.select.columns[later].sql.find(dialect.name(write.columns[earlier].name)) != std::string::npos)
        throw Declined();
    }
  }
}

uint64_t write_whole(TargetConnection& connection, const Write& write, const WholeWrite& whole) {
  const Dialect& dialect = *connection.dialect();
  if (is_insert(whole))
    return connection.count_changed(
        insert_from(dialect, write, whole.branches[0], fmt::format("({}) s", numbered_query(whole.select))));
  const std::string alias = own_alias(dialect, write, whole);
  return alias.empty() ? change_by_row_ids(connection, write, whole) : change_in_place(connection, write, whole, alias);
}

}  // namespace tenon::connectors::remote
