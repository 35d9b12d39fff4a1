// Functions that give rows, in a select list and in FROM.
#include "expression/arrays/syntax.h"
#include "expression/rows/rows.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

constexpr std::string_view kSeriesFunction = "generate_series";

// One value that a function gives for each of its rows.
struct SetValue {
  ExprPtr value;
  std::string own_name;  // if the function names it
};

Exprs bind_set_arguments(Binder& binder, Level& level, const PgQuery__FuncCall& call, const std::string& name,
                         expression::CallForm& form) {
  if (call.agg_star != 0 || call.agg_distinct != 0 || call.n_agg_order > 0 || call.agg_filter != nullptr ||
      call.over != nullptr) {
    throw Error(SqlState::kWrongObjectType, "{} is neither an aggregate nor a window function", name);
  }
  return bind_arguments(binder, level, call, form);
}

// The value in a column of the elements that `function` gives.
SetValue value_of_element(Binder& binder, ColumnId element, std::string_view function) {
  const ExprPtr value = binder.ref(element);
  const Type& type = value->type;
  if (type.id != TypeId::kRow || type.detail().oid != 0 || type.children().size() != 1 || function == "unnest")
    return {value};
  return {expression::make_field(value, 0, binder.context), type.detail().names[0]};
}

// Adds the call to `unnest`, and returns the column of its elements.
ColumnId add_set_call(Binder& binder, const std::string& name, const Exprs& args, const expression::CallForm& form,
                      plan::Unnest& unnest) {
  if (name == kSeriesFunction) {
    refuse(form.is_variadic || !form.names.empty(), "this form of generate_series");
    return unnest.series.emplace_back(bind_series(binder, args)).id;
  }
  ExprPtr array = expression::call_function(name, args, binder.context, form);
  if (array->is_call("unnest")) array = array->args[0];
  return unnest.arrays.emplace_back(plan::Definition{binder.add_column(array->type.element_type(), name), array}).id;
}

NodePtr as_node(plan::Unnest unnest) {
  const bool is_one_series = unnest.arrays.empty() && unnest.series.size() == 1 && !unnest.ordinality;
  return is_one_series ? plan::make_node(std::move(unnest.series[0])) : plan::make_node(std::move(unnest));
}

Exprs set_arguments(const plan::Node& node) {
  if (const auto* series = node.as<plan::Series>()) return {series->start, series->stop, series->step};
  return {node.as<plan::Unnest>()->arrays[0].expr};
}

// The functions of one item of FROM, which run in step.
class FunctionsInFrom {
 public:
  FunctionsInFrom(Binder& binder, Level& outer, bool is_alone) : binder_(binder), is_alone_(is_alone) {
    level_.outer = &outer;
    level_.enter_clause("functions in FROM");
  }

  void add(const Ast& function, NodeList definitions) {
    expression::CallForm form;
    if (!definitions.empty()) form.columns = bind_field_list(binder_, definitions);
    const PgQuery__FuncCall* call = function.node_case == PG_NODE(FUNC_CALL) ? function.func_call : nullptr;
    const std::string name = ascii_lower(result_name(binder_, function));
    if (call == nullptr || !gives_rows(name)) return add_single_value(function, name, form);
    const Exprs args = bind_set_arguments(binder_, level_, *call, function_name(binder_, *call), form);
    if (name != "unnest" || args.size() < 2) return add_set(name, args, form);
    if (form.columns)
      throw Error(SqlState::kSyntaxError, "unnest of several arrays cannot have a column definition list");
    for (const ExprPtr& array : args) add_set(name, {array}, form);
  }

  Table finish(const std::string& item_name, bool has_ordinality, bool& is_value) {
    is_value = function_count_ == 1 && value_count_ == 1 && !has_ordinality;
    if (function_count_ == 1 && takes_item_name_) outputs_[0].name = item_name;
    if (has_ordinality) {
      unnest_.ordinality = binder_.add_column(TypeId::kBigint, "ordinality");
      outputs_.push_back({"ordinality", binder_.ref(*unnest_.ordinality)});
    }
    const bool repeats = !unnest_.arrays.empty() || !unnest_.series.empty();
    NodePtr top = as_node(std::move(unnest_));
    Exprs needed;
    plan::for_each_expr(*top, [&](const ExprPtr& expr) { needed.push_back(expr); });
    for (const NamedExpr& output : outputs_) needed.push_back(output.expr);
    NodePtr rows = with_prerequisites(level_, binder_.leaf(plan::Values{.rows = {{}}}), needed);
    if (repeats) top->children.push_back(std::move(rows));
    return binder_.materialise({repeats ? std::move(top) : std::move(rows), std::move(outputs_)});
  }

 private:
  void add_set(const std::string& name, const Exprs& args, const expression::CallForm& form) {
    const ColumnId element = add_set_call(binder_, name, args, form, unnest_);
    add_outputs(name, form.columns ? SetValue{binder_.ref(element)} : value_of_element(binder_, element, name), form);
  }

  // Beside other functions it is a set of one row. The row keeps an array from becoming a dimension.
  void add_single_value(const Ast& function, const std::string& name, expression::CallForm& form) {
    ExprPtr value;
    const expression::Entry* entry = expression::Registry::instance().find(name);
    if (form.columns && function.node_case == PG_NODE(FUNC_CALL) && entry != nullptr &&
        entry->kind == expression::FunctionKind::kScalar) {
      const Exprs args = bind_set_arguments(binder_, level_, *function.func_call, name, form);
      value = expression::call_function(function_name(binder_, *function.func_call), args, binder_.context, form);
    } else {
      value = bind_expression(binder_, level_, function);
    }
    if (!is_alone_) {
      const ExprPtr array =
          expression::make_array_of({expression::make_row({value}, {}, binder_.context)}, binder_.context);
      value = expression::make_field(binder_.ref(add_set_call(binder_, "unnest", {array}, {}, unnest_)), 0,
                                     binder_.context);
    } else if (value->type.id == TypeId::kRow && !value->is_constant()) {
      const ColumnId id = binder_.add_column(value->type, name);
      level_.prerequisites.push_back({{id}, plan::make_node(plan::Compute{{{id, value}}})});
      value = binder_.ref(id);
    }
    add_outputs(name, {value}, form);
  }

  void add_outputs(const std::string& function, const SetValue& set, const expression::CallForm& form) {
    ++function_count_;
    const Type& type = set.value->type;
    if (form.columns && (type.id != TypeId::kRow || type.detail().oid != 0)) {
      throw Error(SqlState::kSyntaxError,
                  "a column definition list is only allowed for functions returning \"record\"");
    }
    if (type.id != TypeId::kRow) {
      ++value_count_;
      takes_item_name_ = set.own_name.empty();
      outputs_.push_back({takes_item_name_ ? function : set.own_name, set.value});
      return;
    }
    if (form.columns && cast_context(type, *form.columns) > CastContext::kAssignment)
      throw Error(SqlState::kDatatypeMismatch, "function return row and query-specified return row do not match");
    const ExprPtr row = form.columns ? binder_.cast(set.value, *form.columns) : set.value;
    const Exprs fields = expression::fields_of(row, binder_.context);
    for (size_t i = 0; i < fields.size(); ++i) outputs_.push_back({row->type.detail().names[i], fields[i]});
  }

  Binder& binder_;
  bool is_alone_;
  Level level_;
  plan::Unnest unnest_;
  std::vector<NamedExpr> outputs_;
  size_t function_count_ = 0;
  size_t value_count_ = 0;  // of the functions that give no rows of fields
  bool takes_item_name_ = false;
};

}  // namespace

bool gives_rows(std::string_view function) {
  const expression::Entry* entry = expression::Registry::instance().find(function);
  return function == kSeriesFunction || (entry != nullptr && entry->kind == expression::FunctionKind::kSet);
}

ExprPtr bind_set_call(Binder& binder, Level& level, const PgQuery__FuncCall& call, const std::string& name) {
  constexpr std::array<std::string_view, 4> kClauses{"", "GROUP BY", "window definitions", "INSERT"};
  refuse(std::ranges::count(kClauses, level.no_windows_in) == 0, fmt::format("{} in {}", name, level.no_windows_in));
  refuse(std::ranges::any_of(level.guards, &Guard::is_promised), name + " in CASE or COALESCE");
  expression::CallForm form;
  plan::Unnest unnest;
  const ColumnId id = add_set_call(binder, name, bind_set_arguments(binder, level, call, name, form), form, unnest);
  NodePtr node = as_node(std::move(unnest));
  // Equal calls are one, so that GROUP BY can name a result again.
  for (const Prerequisite& known : level.prerequisites) {
    if (known.node && plan::repeats_rows(*known.node) && !plan::is_volatile(*node) &&
        plan::same_exprs(set_arguments(*known.node), set_arguments(*node))) {
      return value_of_element(binder, known.ids[0], name).value;
    }
  }
  level.prerequisites.push_back({{id}, std::move(node)});
  return value_of_element(binder, id, name).value;
}

Table bind_functions_in_from(Binder& binder, Level& level, const PgQuery__RangeFunction& range,
                             const std::string& item_name, bool& is_value) {
  if (range.n_coldeflist > 0 && (range.n_functions > 1 || range.ordinality != 0)) {
    throw Error(SqlState::kSyntaxError, "a column definition list cannot follow several functions, or WITH ORDINALITY")
        .hint("Put it inside ROWS FROM (…).");
  }
  FunctionsInFrom functions(binder, level, range.n_functions == 1 && range.ordinality == 0);
  for (const Ast* item : PG_LIST(range, functions)) {
    const Ast& function = *item->list->items[0];
    const Ast& own_list = *item->list->items[1];
    const bool has_own_list = own_list.node_case == PG_NODE(LIST);
    if (has_own_list && range.n_coldeflist > 0)
      throw Error(SqlState::kSyntaxError, "multiple column definition lists are not allowed for the same function");
    located(location_of(function), [&] {
      functions.add(function, has_own_list ? PG_LIST(*own_list.list, items) : PG_LIST(range, coldeflist));
    });
  }
  return functions.finish(item_name, range.ordinality != 0, is_value);
}

}  // namespace tenon::sql
