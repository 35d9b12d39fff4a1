// UNION, INTERSECT, EXCEPT and VALUES. INTERSECT and EXCEPT count each distinct row's copies on either side of a
// UNION ALL.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using expression::make_constant;

constexpr auto kUnion = PG_QUERY__SET_OPERATION__SETOP_UNION;

Exprs column_of(const std::vector<Exprs>& rows, size_t column) {
  Exprs values;
  for (const Exprs& row : rows) values.push_back(row[column]);
  return values;
}

std::vector<Type> column_types(Binder& binder, const std::vector<Exprs>& rows, std::string_view construct) {
  std::vector<Type> types;
  for (size_t i = 0; i < rows[0].size(); ++i) {
    types.push_back(binder.file_columns.fitted(
        column_of(rows, i), [&](const Exprs& typed) { return expression::common_type(typed, construct); }));
  }
  return types;
}

BoundQuery concatenate(Binder& binder, std::vector<BoundQuery> branches, std::string_view construct) {
  std::vector<Exprs> rows;
  for (const BoundQuery& branch : branches) {
    if (branch.outputs.size() != branches[0].outputs.size()) {
      throw Error(SqlState::kSyntaxError, "each {} query must have the same number of columns", construct);
    }
    Exprs& row = rows.emplace_back();
    for (const NamedExpr& output : branch.outputs) row.push_back(output.expr);
  }
  const std::vector<Type> types = column_types(binder, rows, construct);
  BoundQuery result{plan::make_node(plan::Union{}), branches[0].outputs};
  plan::Union& all = *result.node->as<plan::Union>();
  for (size_t i = 0; i < types.size(); ++i) {
    result.outputs[i].expr = binder.ref(all.ids.emplace_back(binder.add_column(types[i], result.outputs[i].name)));
    if (types[i].id == TypeId::kText) binder.file_columns.pass_on(all.ids.back(), column_of(rows, i));
  }
  for (BoundQuery& branch : branches) {
    for (size_t i = 0; i < types.size(); ++i)
      branch.outputs[i].expr = binder.file_columns.fitted_to(branch.outputs[i].expr, types[i]);
    Table table = binder.materialise(std::move(branch), types);
    all.inputs.push_back(std::move(table.ids));
    result.node->children.push_back(std::move(table.node));
  }
  return result;
}

// In a view, a column that the branches have gained since it was made counts only if all have gained it.
std::vector<BoundQuery> bind_branches(Binder& binder, Level& level,
                                      const std::vector<const PgQuery__SelectStmt*>& selects) {
  std::vector<BoundQuery> branches;
  std::vector<std::vector<NamedExpr>> gains;
  for (const PgQuery__SelectStmt* select : selects) {
    size_t gained = 0;
    std::vector<NamedExpr>& outputs =
        branches.emplace_back(bind_positional_query(binder, &level, *select, SIZE_MAX, &gained)).outputs;
    gains.emplace_back(outputs.end() - gained, outputs.end());
    outputs.resize(outputs.size() - gained);
  }
  for (const NamedExpr& column : gains[0]) {
    if (!std::ranges::all_of(gains, [&](const auto& gain) { return matching(gain, column.name).size() == 1; }))
      continue;
    for (size_t i = 0; i < branches.size(); ++i) branches[i].outputs.push_back(*find_column(gains[i], column.name));
  }
  return branches;
}

bool is_bare(const PgQuery__SelectStmt& select) {
  return select.n_sort_clause == 0 && select.limit_count == nullptr && select.limit_offset == nullptr &&
         select.with_clause == nullptr && select.n_locking_clause == 0;
}

// A chain of unions is one Union. Under a plain UNION, those with ALL can join it too.
BoundQuery bind_union(Binder& binder, Level& level, const PgQuery__SelectStmt& select) {
  std::vector<const PgQuery__SelectStmt*> branches;
  for (std::vector<const PgQuery__SelectStmt*> open{select.rarg, select.larg}; !open.empty();) {
    const PgQuery__SelectStmt& next = *open.back();
    open.pop_back();
    if (next.op == kUnion && is_bare(next) && (next.all != 0 || select.all == 0)) {
      open.insert(open.end(), {next.rarg, next.larg});
    } else {
      branches.push_back(&next);
    }
  }
  BoundQuery all = concatenate(binder, bind_branches(binder, level, branches), "UNION");
  return select.all != 0 ? std::move(all) : make_distinct(binder, std::move(all));
}

}  // namespace

BoundQuery bind_set_operation(Binder& binder, Level& level, const PgQuery__SelectStmt& select) {
  if (select.op == kUnion) return bind_union(binder, level, select);
  const bool intersect = select.op == PG_QUERY__SET_OPERATION__SETOP_INTERSECT;
  std::vector<BoundQuery> branches = bind_branches(binder, level, {select.larg, select.rarg});
  for (const size_t side : {0, 1})
    branches[side].outputs.push_back({"is_left", make_constant(Value::boolean(side == 0))});
  BoundQuery query = concatenate(binder, std::move(branches), intersect ? "INTERSECT" : "EXCEPT");
  const ExprPtr is_left = query.outputs.back().expr;
  query.outputs.pop_back();
  query = make_distinct(binder, std::move(query));
  Exprs counts;
  for (const ExprPtr& side : {is_left, expression::make_not(is_left)}) {
    plan::AggregateCall& count = query.node->as<plan::Aggregate>()->calls.emplace_back(binder.aggregate("count", {}));
    count.filter = side;
    counts.push_back(binder.ref(count.id));
  }
  const ExprPtr zero = make_constant(Value::bigint(0));
  const ExprPtr one = make_constant(Value::bigint(1));
  if (select.all == 0) {
    query.node = plan::filtered(std::move(query.node), {binder.call(">", {counts[0], zero}),
                                                        binder.call(intersect ? ">" : "=", {counts[1], zero})});
  } else {
    query.node = plan::make_node(bind_series(binder, {one, binder.call(intersect ? "least" : "-", counts)}),
                                 std::move(query.node));
  }
  return query;
}

std::vector<Exprs> bind_value_rows(Binder& binder, Level& level, NodeList rows,
                                   const std::function<ExprPtr(size_t)>& default_value) {
  level.enter_clause(default_value && rows.size() == 1 ? "INSERT" : "VALUES");
  std::vector<Exprs> bound;
  for (const Ast* row : rows) {
    Exprs& values = bound.emplace_back();
    for (Ast* const& item : PG_LIST(*row->list, items)) {
      if (default_value && item->node_case == PG_NODE(SET_TO_DEFAULT)) {
        values.push_back(default_value(values.size()));
      } else {
        std::ranges::move(bind_list(binder, level, {&item, 1}), std::back_inserter(values));
      }
    }
    if (values.size() != bound[0].size()) {
      throw Error(SqlState::kSyntaxError, "VALUES lists must all be the same length")
          .at(location_of(*row->list->items[0]));
    }
  }
  return bound;
}

BoundQuery values_query(Binder& binder, Level& level, std::vector<Exprs> rows, std::span<const Type> given_types) {
  const std::vector<Type> types =
      given_types.empty() ? column_types(binder, rows, "VALUES") : std::vector(given_types.begin(), given_types.end());
  const auto name = [](size_t column) { return fmt::format("column{}", column + 1); };
  bool reads_columns = false;
  for (Exprs& row : rows) {
    for (size_t i = 0; i < types.size(); ++i) {
      row[i] = binder.cast(row[i], types[i]);
      reads_columns |= !plan::reads_only(row[i], {});
    }
  }
  if (!reads_columns) {
    plan::Values values{.rows = std::move(rows)};
    std::vector<NamedExpr> outputs;
    for (size_t i = 0; i < types.size(); ++i) {
      outputs.push_back({name(i), binder.ref(values.ids.emplace_back(binder.add_column(types[i], name(i))))});
    }
    return {binder.leaf(std::move(values)), std::move(outputs)};
  }
  std::vector<BoundQuery> branches;
  for (const Exprs& row : rows) {
    BoundQuery& branch =
        branches.emplace_back(BoundQuery{with_prerequisites(level, binder.leaf(plan::Values{.rows = {{}}}), row)});
    for (size_t i = 0; i < row.size(); ++i) branch.outputs.push_back({name(i), row[i]});
  }
  return concatenate(binder, std::move(branches), "VALUES");
}

}  // namespace tenon::sql
