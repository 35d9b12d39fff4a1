#include "sql/bind/scope.h"

namespace tenon::sql {

void Scope::append(Scope other) {
  for (ScopeTable& table : other.tables) {
    const auto clashes = [&](const ScopeTable& held) {
      return held.name == table.name && (held.schema == table.schema || held.schema.empty() || table.schema.empty());
    };
    if (!table.name.empty() && std::any_of(tables.begin(), tables.end(), clashes)) {
      throw Error(SqlState::kDuplicateAlias, "table name \"{}\" specified more than once", table.name)
          .hint("Give one of them an alias.");
    }
    tables.push_back(std::move(table));
  }
  std::move(other.columns.begin(), other.columns.end(), std::back_inserter(columns));
}

const ScopeTable* Scope::find_table(std::string_view schema, std::string_view name) const {
  std::vector<size_t> found = matching(tables, name);
  std::erase_if(found, [&](size_t i) { return !schema.empty() && !equal_ignoring_case(tables[i].schema, schema); });
  if (found.size() > 1) throw Error(SqlState::kAmbiguousAlias, "table reference \"{}\" is ambiguous", name);
  return found.empty() ? nullptr : &tables[found[0]];
}

plan::ColumnSet Scope::column_ids() const {
  plan::ColumnSet ids;
  const auto add = [&](const std::vector<NamedExpr>& named) {
    for (const NamedExpr& each : named)
      expression::for_each_column(*each.expr, [&](const expression::Expr& column) { ids.insert(column.column); });
  };
  add(columns);
  for (const ScopeTable& table : tables) add(table.columns);
  return ids;
}

const NamedExpr* find_column(const std::vector<NamedExpr>& columns, std::string_view name) {
  const std::vector<size_t> found = matching(columns, name);
  if (found.size() > 1) {
    throw Error(SqlState::kAmbiguousColumn, "column reference \"{}\" is ambiguous", name)
        .hint("Put its table's name before it, or write it in double quotes as its source spells it.");
  }
  return found.empty() ? nullptr : &columns[found[0]];
}

}  // namespace tenon::sql
