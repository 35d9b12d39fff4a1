// What the binder's files share.
#pragma once

#include <list>
#include <map>
#include <set>

#include "core/interrupts.h"
#include "expression/arrays/syntax.h"
#include "expression/predicates.h"
#include "plan/tree.h"
#include "sql/bind.h"
#include "sql/bind/file_columns.h"
#include "sql/bind/pins.h"
#include "sql/bind/scope.h"
#include "sql/text/hints.h"
#include "sql/text/statement.h"

#define PG_NODE(kind) PG_QUERY__NODE__NODE_##kind
#define PG_LIST(message, field) ::tenon::sql::NodeList((message).field, (message).n_##field)

namespace tenon::sql {

using Ast = PgQuery__Node;
using NodeList = std::span<Ast* const>;
using plan::ColumnId;
using plan::ColumnIds;
using plan::ExprPtr;
using plan::Exprs;
using plan::NodePtr;

// A query whose outputs are not yet computed, so that a literal among them can still take its type from outside.
struct BoundQuery {
  NodePtr node;
  std::vector<NamedExpr> outputs;
};

// A query's rows as columns of its node.
struct Table {
  NodePtr node;
  ColumnIds ids;
  std::vector<std::string> names;
};

struct FromItem {
  NodePtr node;
  Scope scope;
  // Of a table, view or file: how another statement could name it, and how a message does.
  std::string sql;
  std::string source_name;
  std::optional<plan::LookupProperties> lookup;  // until a join takes it
};

// What the rows of a table that may be a persistent Lookup depend on.
struct LookupSource {
  std::string views;
  std::string tables;
  bool can_change_unseen = false;
  bool differs_by_statement = false;  // as a view that reads the clock does
};

// What must run before an expression that reads `ids`: the join to a subquery, a series, or a value that is computed
// once. It lacks its first child, and is attached where the expression turns out to be evaluated.
struct Prerequisite {
  ColumnIds ids;
  NodePtr node;
};

// A scan whose table has yet to be given its rows.
struct UnfilledScan {
  ColumnId first_column;
  FoundRelation::Fill fill;
};

struct WindowUse {
  Exprs partition;
  std::vector<plan::SortKey> order;
  plan::WindowCall call;
};

struct GroupingCall {
  ColumnId id;
  Exprs args;
};

// What an earlier operand must be for the expression that is being bound to be evaluated.
struct Guard {
  enum class Test : uint8_t { kTrue, kNotTrue, kNotFalse, kNull };
  ExprPtr operand;
  Test test;
  // SQL promises the order of a CASE, but not that of AND and OR.
  bool is_promised = true;
  ExprPtr reached;  // whether a row passes this and all before it, once a subquery has needed that
};

// The keys of GROUP BY, and its sets of them.
struct GroupClause {
  using KeySet = std::set<size_t>;
  using Positions = std::unordered_map<ExprPtr, size_t, expression::ExprHash, expression::ExprEqual>;

  std::vector<plan::Definition> keys;
  std::vector<KeySet> sets{1};
  // With grouping sets, keys can be equal. Of those, the one that an equal expression after the Aggregate means, and
  // the one that an argument of grouping() does.
  Positions for_results;
  Positions for_grouping_calls;
};

// A view that a statement reads often is bound once more, and then shared.
struct SharedView {
  std::shared_ptr<plan::SharedPlan> plan;
  std::vector<std::string> names;
};
using SharedViews = std::map<std::pair<catalog::RelationName, bool>, SharedView>;  // also by in_opaque_view

// A view that a write goes through.
struct WrittenLayer {
  catalog::RelationName name;
  catalog::CheckOption check_option;
  const plan::Node* root;
  std::optional<std::string> owner;  // nothing for a session's view
};

struct Level;

struct Cte {
  std::string name;
  const PgQuery__CommonTableExpr* definition;
  Level* level;
  size_t position = SIZE_MAX;  // among those of its WITH, as they were bound
  std::vector<std::string> column_names;
  std::shared_ptr<plan::SharedPlan> shared;     // null if each reference binds it again
  std::shared_ptr<connectors::LateTable> held;  // in its place, in a statement of several steps
  bool returns_nothing = false;                 // a write without RETURNING
  // While it is being bound.
  bool is_open = false;
  bool is_hidden = false;  // from itself, without RECURSIVE
  std::optional<std::vector<Type>> work_types;
  uint32_t work_table = 0;
  size_t work_references = 0;
};

// One level of queries within queries.
struct Level {
  Level* outer = nullptr;
  const Scope* scope = nullptr;
  std::list<Cte> ctes;
  std::unordered_map<std::string, Cte*> ctes_by_name;
  const Cte* earlier_than = nullptr;  // the level only shows the queries before that one, which is being bound again
  NodeList later_ctes;                // of a WITH RECURSIVE that is being bound
  size_t bound_ctes = 0;
  bool has_steps = false;  // its WITH is Binder::writing_with
  std::vector<Hint> hints;

  // Where expressions are being bound, if aggregates or window functions may not stand there: "WHERE".
  std::string_view no_aggregates_in = "this clause";
  std::string_view no_windows_in = "this clause";
  plan::ColumnSet from_columns;
  NodeList named_windows;
  std::vector<Prerequisite> prerequisites;
  std::vector<Guard> guards;  // outermost first
  plan::ColumnSet read_by_guards;
  // The results that are constant or hold a subquery, which GROUP BY and ORDER BY can only name again by their text.
  std::vector<std::pair<const Ast*, ExprPtr>> written_targets;
  std::vector<plan::AggregateCall> aggregates;
  std::vector<GroupingCall> groupings;
  std::vector<WindowUse> windows;

  void enter_clause(std::string_view clause) { no_aggregates_in = no_windows_in = clause; }
};

// A file such as [] names no column, so it has those that the statement wants of it. Each is found by failing without
// it.
struct AssumedColumns {
  std::map<std::string, std::vector<std::string>> by_table;  // every such table that has been met, by its name in FROM
  bool has_grown = false;

  // Call before the error for a missing column, with each table that it was sought in, until that gives true.
  bool assume(const std::string& table, const std::string& column);
};

// One statement's state.
struct Binder {
  Binder(const Statement& statement, const BindOptions& given);

  [[nodiscard]] std::string name(const char* parsed) const { return text->name(parsed); }
  // A list of String nodes.
  [[nodiscard]] std::vector<std::string> names(NodeList nodes) const;
  [[nodiscard]] QualifiedName qualified(const PgQuery__RangeVar& range) const;
  [[nodiscard]] QualifiedName qualified(std::vector<std::string> parts) const;

  [[nodiscard]] ColumnId add_column(Type type, std::string name);
  // One that holds the values of `source`.
  [[nodiscard]] ColumnId add_copy(const ExprPtr& source, std::string name);
  [[nodiscard]] ExprPtr ref(ColumnId id) const { return plan.columns.ref(id); }
  [[nodiscard]] NodePtr leaf(plan::Operator op) const;
  [[nodiscard]] ExprPtr cast(const ExprPtr& expr, Type to) const { return expression::make_cast(expr, to, context); }
  [[nodiscard]] ExprPtr call(std::string_view function, const Exprs& args, const expression::CallForm& form = {}) const;
  [[nodiscard]] expression::BoundAggregate call_aggregate(std::string_view function, const Exprs& args) const;
  [[nodiscard]] Exprs to_common_type(const Exprs& values, std::string_view construct) const;
  // Null if no function of that name reads the catalog or the session.
  [[nodiscard]] ExprPtr call_system(std::string_view function, const Exprs& args) const;
  void require_administrator(std::string_view action) const {
    options.relations.require_administrator(action, stored_view);
  }
  [[nodiscard]] plan::AggregateCall aggregate(std::string_view function, const Exprs& args);
  // Computes the outputs, in `types` if those are given.
  [[nodiscard]] Table materialise(BoundQuery query, std::span<const Type> types = {});
  [[nodiscard]] plan::Plan finish(Table table);
  // The same for a plan that others will follow. They share nothing with it.
  [[nodiscard]] plan::Plan finish_step(Table table);

  const BindOptions& options;
  const expression::ContextPtr& context;
  plan::Plan plan;
  std::vector<std::shared_ptr<Type>> parameter_types;
  std::vector<plan::RelationId> enclosing_relations;
  uint32_t work_tables = 0;
  std::map<std::string, std::shared_ptr<plan::SharedPlan>> lookup_tables;
  LookupSource* lookup_source = nullptr;
  std::vector<UnfilledScan> unfilled_scans;
  plan::ColumnSet valueless_columns;  // of the tables of pg_catalog that are empty
  plan::ColumnSet class_columns;      // the oid of each pg_class
  std::map<ColumnId, ColumnOrigin> origins;
  FileColumns file_columns{context};
  AssumedColumns assumed_columns;
  bool is_query;
  bool only_describes = false;  // the plan will not run, so a view's columns can stand for the view
  SharedViews shared_views;
  size_t repeated_views = 0;
  size_t repeated_ctes = 0;
  size_t volatile_calls = 0;
  size_t stars_on_joins = 0;
  std::vector<Step> steps;
  const PgQuery__WithClause* writing_with = nullptr;  // the statement's own WITH, if that has a write
  // Binds the next table that is named, which lies below a view that is being written.
  std::function<FromItem(const FoundRelation&, const PgQuery__Alias*)> bind_written_table;
  std::vector<WrittenLayer> written_layers;  // the views above that table, from the lowest up
  // Told of each relation that the text names, while `reads` is.
  std::function<void(const PgQuery__RangeVar&, const FoundRelation&)> note_mention;
  // The same for each column.
  std::function<void(const PgQuery__ColumnRef&, const NamedExpr&)> note_column;
  // Told of each column of each table that is scanned, below views too. A file has its path as a name without a schema.
  std::function<void(const catalog::RelationName&, ColumnId, const std::string& column)> note_scan;
  std::vector<catalog::RelationName> open_policies;  // the tables whose policies' subqueries are being bound
  bool has_side_effects = false;
  bool changes_settings = false;
  const std::vector<Value>* executed_with = nullptr;  // the parameters, while a prepared statement is bound

  // These change while a view's text is bound.
  const GrammarText* text;
  const std::vector<std::string>* search_path;
  const std::filesystem::path* base_directory;
  std::vector<catalog::RelationName>* reads = nullptr;
  const catalog::View* stored_view = nullptr;
  const catalog::View* session_view = nullptr;
  const catalog::StoredExpression* stored_expression = nullptr;
  Pins pins;
  bool in_opaque_view = false;
};

// Returns action(binder), with as many fresh binders as it takes to find the columns that are to be assumed.
template <typename Action>
auto with_binder(const Statement& statement, const BindOptions& options, Action action) {
  for (AssumedColumns assumed;;) {
    Binder binder(statement, options);
    binder.assumed_columns.by_table = std::move(assumed.by_table);
    try {
      return action(binder);
    } catch (const Error&) {
      if (!binder.assumed_columns.has_grown) throw;
      check_interrupts();
      assumed = std::move(binder.assumed_columns);
    }
  }
}

// Runs `action`, and gives `location` to an error that has no position yet.
template <typename Action>
decltype(auto) located(int location, Action action) {
  try {
    return action();
  } catch (Error& error) {
    if (!error.offset()) error.set_offset(location);
    throw;
  }
}

// Throws 0A000 if `present`.
inline void refuse(bool present, std::string_view feature) {
  if (present) throw not_supported(feature);
}
// 0A000, with the name of the node's kind.
[[nodiscard]] Error unsupported_node(const Ast& node);

// expression.cpp
[[nodiscard]] ExprPtr bind_expression(Binder& binder, Level& level, const Ast& node);
[[nodiscard]] Exprs bind_expressions(Binder& binder, Level& level, NodeList nodes);
[[nodiscard]] ExprPtr as_condition(Binder& binder, const ExprPtr& written, std::string_view construct);
// Of WHERE, HAVING or ON.
[[nodiscard]] ExprPtr bind_condition(Binder& binder, Level& level, const Ast& node, std::string_view clause);
// An expression that reads no column. Nothing if it holds a parameter of a statement that is being described.
[[nodiscard]] std::optional<Value> bind_constant(Binder& binder, const Ast& node, Type type, std::string_view clause);
[[nodiscard]] int location_of(const Ast& node);
// The location of the first part that has one, of a query or an item of FROM.
[[nodiscard]] int first_location(const Ast& item);
[[nodiscard]] int first_location(const PgQuery__SelectStmt& select);
// array.cpp
// `wanted` is the type that it is cast to, if it is.
[[nodiscard]] ExprPtr bind_array(Binder& binder, Level& level, const PgQuery__AArrayExpr& array,
                                 std::optional<Type> wanted = {});
// Follows the subscripts and fields of `path`.
[[nodiscard]] ExprPtr bind_path(Binder& binder, Level& level, ExprPtr value, NodeList path);
// Of an array or a jsonb.
[[nodiscard]] ExprPtr subscripted(Binder& binder, const ExprPtr& value,
                                  std::span<const expression::Subscript> subscripts);
// Takes the subscripts from the start of `path`.
[[nodiscard]] std::vector<expression::Subscript> take_subscripts(Binder& binder, Level& level, NodeList& path);
// row.cpp
// The values that `node` stands for in a list, if it is `table.*` or `(row).*`.
[[nodiscard]] std::optional<std::vector<NamedExpr>> expand_fields(Binder& binder, Level& level, const Ast& node);
// The values of a list, with those expanded.
[[nodiscard]] Exprs bind_list(Binder& binder, Level& level, NodeList nodes);
[[nodiscard]] ExprPtr bind_row_value(Binder& binder, Level& level, const PgQuery__RowExpr& row);
// Null if `row` is none, or has no such field.
[[nodiscard]] ExprPtr find_field(Binder& binder, const ExprPtr& row, std::string_view name);
[[nodiscard]] ExprPtr whole_row(Binder& binder, Level& level, const ScopeTable& table);
// `whole`, with what `value` gives in the place that the subscripts and fields of `path` lead to. It is told the type
// there.
[[nodiscard]] ExprPtr with_part(Binder& binder, Level& level, const ExprPtr& whole, NodeList path,
                                const std::function<ExprPtr(const Type&)>& value);
// column.cpp
[[nodiscard]] const std::vector<NamedExpr>& expand_star(Binder& binder, const Level& level,
                                                        const PgQuery__ColumnRef& star);
[[nodiscard]] NamedExpr bind_column(Binder& binder, Level& level, const PgQuery__ColumnRef& reference);
[[nodiscard]] std::vector<NamedExpr> bind_targets(Binder& binder, Level& level, NodeList targets);
// The name of a result column with no alias.
[[nodiscard]] std::string result_name(Binder& binder, const Ast& node);
[[nodiscard]] bool has_star(const PgQuery__SelectStmt& select);
// type_name.cpp
[[nodiscard]] Collation bind_collation(Binder& binder, const PgQuery__CollateClause& collate);
[[nodiscard]] CreateType bind_create_collation(Binder& binder, const PgQuery__DefineStmt& create);
[[nodiscard]] CreateExtension bind_create_extension(Binder& binder, const PgQuery__CreateExtensionStmt& create);
[[nodiscard]] Type bind_type(Binder& binder, const PgQuery__TypeName& type);
// A list of ColumnDef nodes, as a row of no declared type.
[[nodiscard]] Type bind_field_list(Binder& binder, NodeList definitions);
[[nodiscard]] ExprPtr bind_cast(Binder& binder, Level& level, const PgQuery__TypeCast& cast);
// Of a number, text or interval. `field_list` is like 'day to hour'.
[[nodiscard]] ExprPtr convert_to_interval(Binder& binder, const ExprPtr& expr, const ExprPtr& field_list);
// odbc_bits.cpp: where booleans are ODBC's bits, these give them and the integers that they meet one type.
[[nodiscard]] bool takes_bits(const Binder& binder);
[[nodiscard]] Exprs with_bit_literals(const Binder& binder, Exprs values);
[[nodiscard]] Exprs with_comparable_bits(const Binder& binder, Exprs operands);
[[nodiscard]] ExprPtr as_assigned_bit(const Binder& binder, const ExprPtr& value, const Type& column);
// odbc_conversions.cpp: null if the schema tenon has no such function.
[[nodiscard]] ExprPtr bind_odbc_conversion(Binder& binder, Level& level, const PgQuery__FuncCall& call,
                                           std::string_view name);
// operator.cpp
[[nodiscard]] ExprPtr bind_operator(Binder& binder, Level& level, const PgQuery__AExpr& expr);
// A row's fields, or one value.
[[nodiscard]] Exprs bind_row(Binder& binder, Level& level, const Ast& node);
[[nodiscard]] ExprPtr compare_rows(Binder& binder, const std::string& op, const Exprs& left, const Exprs& right);
// call.cpp
[[nodiscard]] ExprPtr bind_call(Binder& binder, Level& level, const PgQuery__FuncCall& call);
// `key` as one that rows can be grouped or sorted by. Throws 42883 if its type has no order.
[[nodiscard]] ExprPtr as_key(Binder& binder, const ExprPtr& key);
[[nodiscard]] Direction bind_direction(Binder& binder, const PgQuery__SortBy& sort);
[[nodiscard]] std::vector<plan::SortKey> bind_sort_keys(Binder& binder, Level& level, NodeList nodes);
[[nodiscard]] plan::Series bind_series(Binder& binder, Exprs args);
// A call's name, in lower case and without its schema. Throws 42883 for a schema that has no such function.
[[nodiscard]] std::string function_name(Binder& binder, const PgQuery__FuncCall& call);
// The arguments of a function that is no aggregate. Their names, and VARIADIC, are noted in `form`.
[[nodiscard]] Exprs bind_arguments(Binder& binder, Level& level, const PgQuery__FuncCall& call,
                                   expression::CallForm& form);
// set_function.cpp
[[nodiscard]] bool gives_rows(std::string_view function);
// In a select list, or among the keys of a query.
[[nodiscard]] ExprPtr bind_set_call(Binder& binder, Level& level, const PgQuery__FuncCall& call,
                                    const std::string& name);
// The functions of one item of FROM. `is_value` is set if they give single values, and no rows of fields.
[[nodiscard]] Table bind_functions_in_from(Binder& binder, Level& level, const PgQuery__RangeFunction& range,
                                           const std::string& item_name, bool& is_value);
// aggregate.cpp
// The column of an aggregate or a window function.
[[nodiscard]] ColumnId add_result(Binder& binder, const expression::BoundAggregate& function);
[[nodiscard]] ExprPtr bind_aggregate(Binder& binder, Level& level, const PgQuery__FuncCall& call,
                                     const std::string& name, expression::FunctionKind kind);
// rank(…) WITHIN GROUP (ORDER BY …), and its kin.
[[nodiscard]] ExprPtr bind_hypothetical(Binder& binder, Level& level, const PgQuery__FuncCall& call,
                                        const std::string& name);
[[nodiscard]] ExprPtr bind_grouping_call(Binder& binder, Level& level, const PgQuery__GroupingFunc& call);
// guard.cpp
// `expr`, but NULL and not evaluated where the level's guards keep a row from it.
[[nodiscard]] ExprPtr guarded(Binder& binder, Level& level, const ExprPtr& expr);
// Keeps `subquery` from failing for such a row, and sets the guard of its `join`.
void guard_subquery(Binder& binder, Level& level, plan::Join& join, plan::Node& subquery);
// window.cpp
[[nodiscard]] ExprPtr bind_window_call(Binder& binder, Level& level, const PgQuery__FuncCall& call,
                                       const std::string& name);
[[nodiscard]] bool is_window_function(std::string_view name);
// subquery.cpp
[[nodiscard]] Exprs bind_subquery(Binder& binder, Level& level, const PgQuery__SubLink& link);
// `expr`, or a column that holds it where evaluating it twice could give two values.
[[nodiscard]] ExprPtr evaluated_once(Binder& binder, Level& level, const ExprPtr& expr);
// The columns that are still to come from a function that gives rows, or are computed from those.
[[nodiscard]] plan::ColumnSet series_columns(const Level& level);
// `node` with the prerequisites of `exprs` on it.
[[nodiscard]] NodePtr with_prerequisites(Level& level, NodePtr node, const Exprs& exprs);
[[nodiscard]] NodePtr filter_with_subqueries(Level& level, NodePtr node, const ExprPtr& condition);
// file.cpp
// Nothing if `function` reads no file.
[[nodiscard]] std::optional<FromItem> bind_file_function(Binder& binder, const PgQuery__RangeFunction& range,
                                                         const std::string& function);
// An argument of a table function.
[[nodiscard]] std::string option_text(Binder& binder, const Ast& node, std::string_view function);
// from.cpp
[[nodiscard]] FromItem bind_from(Binder& binder, Level& level, NodeList items);
[[nodiscard]] FromItem bind_from_item(Binder& binder, Level& level, const Ast& node);
[[nodiscard]] FromItem scan_table(Binder& binder, const FoundRelation& relation, const PgQuery__Alias* alias);
// Fills the tables from unfilled_scans[first] on, with the rows that `from` and `where` can use, or all without `from`.
void fill_scans(Binder& binder, size_t first, const plan::Node* from = nullptr, const Exprs& where = {});
void rename_columns(Binder& binder, std::vector<std::string>& names, NodeList aliases, std::string_view table);
// Gives an item's first columns the names that its alias lists. With a `place`, a view keeps them to their columns.
void rename_columns(Binder& binder, Scope& scope, const PgQuery__Alias& alias, std::optional<Pins::Place> place);
// view.cpp
[[nodiscard]] Table bind_view(Binder& binder, const FoundRelation& relation);
// The query of a view that is being made or read, with the view's names for its columns.
[[nodiscard]] Table bind_view_query(Binder& binder, const PgQuery__SelectStmt& select,
                                    const std::vector<std::string>& column_names);
// `name` as a session's view resolved it when it was made.
[[nodiscard]] QualifiedName as_first_read(const Binder& binder, const QualifiedName& name);
// join.cpp
[[nodiscard]] FromItem bind_join(Binder& binder, Level& level, const PgQuery__JoinExpr& join);
// `level` is that of the condition.
[[nodiscard]] NodePtr join_with_subqueries(Level& level, plan::Join join, NodePtr left, NodePtr right,
                                           const ExprPtr& condition);
// Binds an item that may read the columns of `left`, if it is LATERAL.
[[nodiscard]] FromItem bind_right_of(Binder& binder, Level& level, const Scope& left, const Ast& node, bool& lateral);
// Makes equalities between two tables' texts ignore case, where a hint or the setting says so.
[[nodiscard]] ExprPtr fold_text_keys(Binder& binder, const Level& level, const Scope& scope, const ExprPtr& condition);
// lookup.cpp
// `bind` binds `node`, an item of FROM that is no join.
[[nodiscard]] FromItem bind_maybe_looked_up(Binder& binder, Level& level, const Ast& node,
                                            const std::function<FromItem()>& bind);
void note_for_lookup(Binder& binder, const FoundRelation& relation);
// Call for an expression whose value can differ from one statement to the next.
void note_unsteady_value(Binder& binder);
// Makes `join` a Lookup if one side is to be looked up, with that side's node on the right.
void place_lookup(plan::Join& join, FromItem& left, FromItem& right);
// grouping.cpp
// A target that only its place in the select list makes a key, such as a constant, is changed to read that key.
[[nodiscard]] GroupClause bind_group_clause(Binder& binder, Level& level, const PgQuery__SelectStmt& select,
                                            std::vector<NamedExpr>& targets);
// Puts the Aggregate on `node`, and rewrites `later` to read its columns.
[[nodiscard]] NodePtr apply_grouping(Binder& binder, Level& level, GroupClause clause, NodePtr node,
                                     const std::vector<ExprPtr*>& later);
// select.cpp
[[nodiscard]] BoundQuery bind_query(Binder& binder, Level* outer, const PgQuery__SelectStmt& select);
// For a query whose first `count` columns are read by their positions. In a view, those keep their meaning; `gained`
// is set to how many columns follow them.
[[nodiscard]] BoundQuery bind_positional_query(Binder& binder, Level* outer, const PgQuery__SelectStmt& select,
                                               size_t count, size_t* gained = nullptr);
// The same for all its columns, and without any that it has gained since the view was made.
[[nodiscard]] BoundQuery bind_fixed_query(Binder& binder, Level* outer, const PgQuery__SelectStmt& select);
[[nodiscard]] const PgQuery__SelectStmt& as_select(const Ast& node);
// The target that `node` names by position, by name or by repeating it, if it does.
[[nodiscard]] std::optional<size_t> find_target(Binder& binder, const Level& level, const Ast& node,
                                                const std::vector<NamedExpr>& targets, std::string_view clause);
[[nodiscard]] BoundQuery make_distinct(Binder& binder, BoundQuery query);
// set_operation.cpp
[[nodiscard]] BoundQuery bind_set_operation(Binder& binder, Level& level, const PgQuery__SelectStmt& select);
[[nodiscard]] BoundQuery values_query(Binder& binder, Level& level, std::vector<Exprs> rows,
                                      std::span<const Type> types);
[[nodiscard]] std::vector<Exprs> bind_value_rows(Binder& binder, Level& level, NodeList rows,
                                                 const std::function<ExprPtr(size_t)>& default_value = nullptr);
// cte.cpp
void bind_with(Binder& binder, Level& level, const PgQuery__WithClause* with);
[[nodiscard]] std::optional<Table> read_cte(Binder& binder, Level& level, std::string_view name);
// search_and_cycle.cpp: adds the columns of SEARCH and CYCLE to both terms of a recursive query, and to its names.
void add_search_and_cycle(Binder& binder, Cte& cte, Table& seed, Table& step);
// limit.cpp: puts ORDER BY, OFFSET and LIMIT on `node`.
[[nodiscard]] NodePtr sorted_and_limited(Binder& binder, Level& level, const PgQuery__SelectStmt& select, NodePtr node,
                                         std::vector<plan::SortKey> order);
// statement.cpp
// A query, a write, or an EXECUTE of either.
[[nodiscard]] Query bind_rows(Binder& binder, const Ast& node);
// write/steps.cpp
// Adds its step. Gives the rows of RETURNING, if it has that.
[[nodiscard]] std::optional<Table> bind_write(Binder& binder, Level* outer, const Ast& node);
[[nodiscard]] bool is_write(const Ast& node);
// Adds a step that computes the rows once, for the later steps.
[[nodiscard]] std::shared_ptr<connectors::LateTable> hold_rows(Binder& binder, Table table);
// write/copy_from.cpp
void bind_copy_from(Binder& binder, const PgQuery__CopyStmt& copy);
// write/table_expressions.cpp
[[nodiscard]] ExprPtr assigned(Binder& binder, const ExprPtr& written, const Column& column);
// sequence.cpp
// Null if `name` is not that of a function on a sequence.
[[nodiscard]] ExprPtr bind_sequence_call(Binder& binder, Level& level, const PgQuery__FuncCall& call,
                                         const std::string& name);
[[nodiscard]] SequenceOptions bind_sequence_options(Binder& binder, NodeList nodes);
// table_definition.cpp
void refuse_other_equality(Binder& binder, const PgQuery__IndexElem& part);
// Nothing if `node` does not define or alter a table, an index or a sequence.
[[nodiscard]] std::optional<Command> bind_table_definition(Binder& binder, const Statement& statement);
// explain.cpp
[[nodiscard]] Explain bind_explain(Binder& binder, const PgQuery__ExplainStmt& statement);
// profile.cpp
[[nodiscard]] Table bind_profile(Binder& binder, Level& level, std::span<const std::string> arguments);
[[nodiscard]] Table bind_join_profile(Binder& binder, Level& level, std::span<const std::string> arguments);
// copy.cpp
// Of COPY, or of WITH on a table.
[[nodiscard]] connectors::Options bind_plain_options(Binder& binder, NodeList nodes);
// Gives each column of a finished plan the type that is `wanted` for its own.
void cast_result(Binder& binder, plan::Plan& plan, Type (*wanted)(const Type&));
[[nodiscard]] Copy bind_copy(Binder& binder, const PgQuery__CopyStmt& copy);
// access.cpp: nothing if `node` is not about roles, grants or owners.
[[nodiscard]] std::optional<Command> bind_access(Binder& binder, const Ast& node);
[[nodiscard]] std::string bind_role(Binder& binder, const PgQuery__RoleSpec& role);
// The same, but empty for the catalog's owner.
[[nodiscard]] std::string bind_owner(Binder& binder, const PgQuery__RoleSpec& role);
// policy_definition.cpp: nothing if the statement does not define or drop a policy.
[[nodiscard]] std::optional<Command> bind_policy_definition(Binder& binder, const Statement& statement);
// naming.cpp: nothing if `node` is neither COMMENT nor a Rename.
[[nodiscard]] std::optional<Command> bind_naming(Binder& binder, const Ast& node);
// session.cpp: nothing if `node` is not about the session's settings, transaction or cursors.
[[nodiscard]] std::optional<Command> bind_session_command(Binder& binder, const Ast& node);
// definition.cpp: nothing if `node` defines or drops nothing.
[[nodiscard]] std::optional<Command> bind_definition(Binder& binder, const Statement& statement);
[[nodiscard]] catalog::OptionEdit bind_option_edit(Binder& binder, NodeList options);
// The query that ends `statement`, as a view keeps it. It takes the option `directory` out of `options`.
[[nodiscard]] CreateView bind_stored_query(Binder& binder, const Statement& statement, const PgQuery__RangeVar& name,
                                           const PgQuery__SelectStmt& select, NodeList aliases,
                                           connectors::Options& options);
// "FOREIGN TABLE" for OBJECT_FOREIGN_TABLE.
[[nodiscard]] std::string enum_words(const ProtobufCEnumDescriptor& descriptor, int value);
[[nodiscard]] inline bool is_temporary(const PgQuery__RangeVar& range) { return *range.relpersistence == 't'; }
[[nodiscard]] inline catalog::Dependents dependents_of(PgQuery__DropBehavior behavior) {
  return behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE ? catalog::Dependents::kCascade
                                                           : catalog::Dependents::kRestrict;
}

}  // namespace tenon::sql
