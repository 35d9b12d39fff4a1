// SEARCH and CYCLE. Each adds columns to a recursive query, which every row computes from those of the row it came
// from.
#include "expression/rows/rows.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

plan::WorkTable* find_work_table(plan::Node& node, uint32_t number) {
  if (auto* table = node.as<plan::WorkTable>(); table != nullptr && table->work_table == number) return table;
  for (size_t i = 0; i < node.children.size(); ++i) {
    if (plan::WorkTable* found = plan::passes_columns(node, i) ? find_work_table(*node.children[i], number) : nullptr)
      return found;
  }
  return nullptr;
}

class RecursionColumns {
 public:
  RecursionColumns(Binder& binder, Cte& cte, Table& seed, Table& step)
      : binder_(binder),
        cte_(cte),
        seed_(seed),
        step_(step),
        own_names_(cte.column_names),
        work_table_(find_work_table(*step.node, cte.work_table)) {
    refuse(work_table_ == nullptr, "SEARCH or CYCLE where the query does not read itself in the FROM of its last term");
  }

  void add_search(const PgQuery__CTESearchClause& search) {
    const std::string name = binder_.name(search.search_seq_column);
    const NodeList listed = PG_LIST(search, search_col_list);
    if (search.search_breadth_first == 0) {
      add_path(name, listed);
      return;
    }
    const auto at_depth = [&](const Table& term, const ExprPtr& depth) {
      Exprs fields = listed_columns(term, listed);
      std::vector<std::string> names = binder_.names(listed);
      fields.insert(fields.begin(), depth);
      names.insert(names.begin(), "*DEPTH*");
      return expression::make_row(fields, std::move(names), binder_.context);
    };
    const ExprPtr parent = add_first(name, at_depth(seed_, expression::make_constant(Value::bigint(0))));
    const ExprPtr depth = expression::make_field(parent, 0, binder_.context);
    add_to(step_, at_depth(step_, binder_.call("+", {depth, expression::make_constant(Value::bigint(1))})));
  }

  void add_cycle(const PgQuery__CTECycleClause& cycle) {
    Level constants;
    const Exprs marks = expression::to_common_type({bind_expression(binder_, constants, *cycle.cycle_mark_value),
                                                    bind_expression(binder_, constants, *cycle.cycle_mark_default)},
                                                   "CYCLE", binder_.context);
    const NodeList listed = PG_LIST(cycle, cycle_col_list);
    const ExprPtr parent_mark = add_first(binder_.name(cycle.cycle_mark_column), marks[1]);
    const ExprPtr parent_path = add_path(binder_.name(cycle.cycle_path_column), listed);
    const ExprPtr is_cycle =
        expression::make_quantified(listed_row(step_, listed), "=", true, parent_path, binder_.context);
    add_to(step_, expression::make_case({is_cycle, marks[0], marks[1]}));
    // The mark comes before the path.
    std::swap(step_.ids.rbegin()[0], step_.ids.rbegin()[1]);
    step_.node = plan::filtered(std::move(step_.node), {binder_.call("<>", {parent_mark, marks[0]})});
  }

 private:
  [[nodiscard]] Exprs listed_columns(const Table& term, NodeList listed) const {
    Exprs columns;
    std::set<size_t> seen;
    for (const std::string& name : binder_.names(listed)) {
      const std::vector<size_t> found = matching(own_names_, name, std::identity());
      if (found.empty()) throw Error(SqlState::kSyntaxError, "column \"{}\" not in WITH query column list", name);
      if (!seen.insert(found[0]).second)
        throw Error(SqlState::kDuplicateColumn, "column \"{}\" specified more than once", name);
      columns.push_back(binder_.ref(term.ids[found[0]]));
    }
    return columns;
  }

  [[nodiscard]] ExprPtr listed_row(const Table& term, NodeList listed) const {
    return expression::make_row(listed_columns(term, listed), {}, binder_.context);
  }

  void add_to(Table& term, const ExprPtr& value) {
    term.ids.push_back(binder_.add_column(value->type, "value"));
    term.node = plan::computed(std::move(term.node), {{term.ids.back(), value}});
  }

  // Adds a column with its value in the first term. Returns it as the row before has it.
  ExprPtr add_first(const std::string& name, const ExprPtr& value) {
    if (std::ranges::count(cte_.column_names, name) > 0)
      throw Error(SqlState::kSyntaxError, "column name \"{}\" already used in WITH query column list", name);
    cte_.column_names.push_back(name);
    add_to(seed_, value);
    return binder_.ref(work_table_->ids.emplace_back(binder_.add_column(value->type, name)));
  }

  ExprPtr add_path(const std::string& name, NodeList listed) {
    ExprPtr parent = add_first(name, expression::make_array_of({listed_row(seed_, listed)}, binder_.context));
    add_to(step_, binder_.cast(binder_.call("array_append", {parent, listed_row(step_, listed)}), parent->type));
    return parent;
  }

  Binder& binder_;
  Cte& cte_;
  Table& seed_;
  Table& step_;
  std::vector<std::string> own_names_;
  plan::WorkTable* work_table_;
};

}  // namespace

void add_search_and_cycle(Binder& binder, Cte& cte, Table& seed, Table& step) {
  const PgQuery__CommonTableExpr& definition = *cte.definition;
  if (definition.search_clause == nullptr && definition.cycle_clause == nullptr) return;
  RecursionColumns columns(binder, cte, seed, step);
  if (definition.search_clause != nullptr) columns.add_search(*definition.search_clause);
  if (definition.cycle_clause != nullptr) columns.add_cycle(*definition.cycle_clause);
}

}  // namespace tenon::sql
