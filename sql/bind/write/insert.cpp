#include "sql/bind/write/builder.h"

namespace tenon::sql {
namespace {

// A null value stands for DEFAULT.
std::vector<Exprs> bind_rows_with_defaults(WriteBuilder& builder, NodeList written) {
  ExprPtr marker = expression::make_constant(Value());
  std::vector<Exprs> rows =
      bind_value_rows(builder.binder, builder.level, written, [&](size_t /*position*/) { return marker; });
  for (Exprs& row : rows) std::ranges::replace(row, marker, nullptr);
  return rows;
}

// Each row is cast to the table's types by itself, as in PostgreSQL, and not first to a common type. On a server, the
// rows that leave the same columns to their defaults take one branch.
void bind_listed_rows(WriteBuilder& builder, InsertedColumns inserted, NodeList written) {
  std::vector<Exprs> rows = bind_rows_with_defaults(builder, written);
  inserted.fit_to(rows[0].size());
  if (rows.size() == 1) {
    builder.node = builder.binder.leaf(plan::Values{.rows = {{}}});
    builder.outcomes = {builder.inserting(inserted, rows[0])};
    return;
  }
  std::vector<size_t> listed = inserted.positions;
  std::ranges::sort(listed);
  listed.erase(std::ranges::unique(listed).begin(), listed.end());
  std::map<std::vector<bool>, int32_t> branches;
  for (Exprs& row : rows) {
    const Exprs values = builder.given_values(inserted, row);
    std::vector<bool> are_given;
    row.clear();
    for (const size_t column : listed) {
      are_given.push_back(values[column] || !builder.is_on_server());
      row.push_back(values[column] ? values[column] : builder.default_of(column));
    }
    const auto branch = branches.try_emplace(std::move(are_given), branches.size()).first;
    if (builder.is_on_server()) row.push_back(expression::make_constant(Value::integer(branch->second)));
  }
  const std::vector<Type> types = expression::types_of(rows[0]);
  BoundQuery query = values_query(builder.binder, builder.level, std::move(rows), types);
  builder.node = std::move(query.node);
  if (branches.size() > 1) builder.branch = query.outputs.back().expr;
  builder.outcomes.resize(branches.size());
  for (const auto& [are_given, number] : branches) {
    Exprs values(builder.columns().size());
    for (size_t i = 0; i < listed.size(); ++i) values[listed[i]] = are_given[i] ? query.outputs[i].expr : nullptr;
    builder.outcomes[number] = builder.inserting(std::move(values));
  }
}

}  // namespace

std::optional<Table> bind_insert(Binder& binder, Level* outer, const PgQuery__InsertStmt& insert) {
  const PgQuery__OnConflictClause* conflict = insert.on_conflict_clause;
  std::set needed{catalog::Privilege::kInsert};
  if (conflict != nullptr && conflict->action == PG_QUERY__ON_CONFLICT_ACTION__ONCONFLICT_UPDATE)
    needed.insert({catalog::Privilege::kSelect, catalog::Privilege::kUpdate});
  WriteBuilder builder(binder, outer, *insert.relation, "INSERT", needed);
  InsertedColumns inserted = builder.bind_inserted_columns(PG_LIST(insert, cols), insert.override);
  bind_with(binder, builder.level, insert.with_clause);
  const PgQuery__SelectStmt* select = insert.select_stmt != nullptr ? &as_select(*insert.select_stmt) : nullptr;
  if (select == nullptr) {
    builder.node = binder.leaf(plan::Values{.rows = {{}}});
    builder.outcomes = {builder.inserting(inserted, {})};
  } else if (select->n_values_lists > 0 && select->n_sort_clause == 0 && select->limit_count == nullptr &&
             select->limit_offset == nullptr && select->with_clause == nullptr) {
    bind_listed_rows(builder, std::move(inserted), PG_LIST(*select, values_lists));
  } else {
    BoundQuery query = bind_query(binder, &builder.level, *select);
    inserted.fit_to(query.outputs.size());
    Exprs values;
    for (const NamedExpr& output : query.outputs) values.push_back(output.expr);
    builder.node = std::move(query.node);
    builder.outcomes = {builder.inserting(inserted, values)};
  }
  if (conflict != nullptr) bind_conflict(builder, insert);
  return builder.finish({}, PG_LIST(insert, returning_list));
}

}  // namespace tenon::sql
