// Makes the step of one write. Whatever the statement, its plan gives rows that each take one of its branches.
#pragma once

#include "sql/bind/policies.h"
#include "sql/bind/write/table_expressions.h"

namespace tenon::sql {

// What one branch makes of a row.
struct Outcome {
  Write::Action action = Write::Action::kInsert;
  Exprs values;  // by column; null where it sets none
  std::vector<size_t> defaulted;
};

// The columns that an INSERT lists.
struct InsertedColumns {
  std::vector<size_t> positions;
  std::vector<NodeList> paths;  // the subscripts and fields after each name
  bool are_listed = false;
  PgQuery__OverridingKind overriding = PG_QUERY__OVERRIDING_KIND__OVERRIDING_NOT_SET;

  // Throws unless they fit so many values.
  void fit_to(size_t value_count);
};

class WriteBuilder {
 public:
  WriteBuilder(Binder& given, Level* outer, const PgQuery__RangeVar& table, std::string_view verb,
               const std::set<catalog::Privilege>& needed);

  [[nodiscard]] bool is_on_server() const { return target.definition == nullptr; }
  // Null unless the statement names a view.
  [[nodiscard]] const std::string* view_name() const { return view_ ? &view_->relation.name.name : nullptr; }
  [[nodiscard]] bool has_check_option() const { return view_ && view_->has_check_option; }
  // From here on the old rows are all of the table's, and not only those that a view shows.
  void look_past_view();
  // Each throws 42501 unless the user may. The first also counts as reading the table.
  void require_readable(size_t column);
  void require_writable(size_t column, Write::Action action) const;
  // Call before the rows are tested, where a list of RETURNING is yet to be bound.
  void expect_returning(NodeList returning);
  // These two make `node` fail at a row that the table's policies refuse. `row` is null where a server has a default.
  void test_inserted_rows(const Exprs& row);
  void test_conflicting_rows(const ExprPtr& is_matched);
  // Those of the table, which may lie below a view. Positions count in these.
  [[nodiscard]] std::span<const Column> columns() const;
  // The table's rows as they are, under its name in the statement.
  [[nodiscard]] FromItem scan_old_rows();
  // The same for the right side of an outer join. `is_matched` says whether that has a row.
  [[nodiscard]] FromItem scan_old_rows(ExprPtr& is_matched);
  [[nodiscard]] Scope scope_of(const Exprs& row, const std::string& name = "") const;
  [[nodiscard]] size_t find_column(const std::string& name) const;

  [[nodiscard]] InsertedColumns bind_inserted_columns(NodeList names, PgQuery__OverridingKind overriding) const;
  // `value` in the type that it is sent in.
  [[nodiscard]] ExprPtr fitted(const ExprPtr& value, size_t column) const;
  // By column. In both lists, a null value stands for DEFAULT.
  [[nodiscard]] Exprs given_values(const InsertedColumns& inserted, const Exprs& values);
  // On a server, a NULL that only fills the place.
  [[nodiscard]] ExprPtr default_of(size_t column);
  [[nodiscard]] Outcome inserting(Exprs by_column);
  [[nodiscard]] Outcome inserting(const InsertedColumns& inserted, const Exprs& values) {
    return inserting(given_values(inserted, values));
  }
  // Of the list after SET.
  [[nodiscard]] Outcome updating(NodeList assignments);

  [[nodiscard]] ExprPtr is_branch(size_t number) const;
  // A column of `node` that holds `value`.
  [[nodiscard]] ExprPtr computed(const ExprPtr& value, const std::string& name);
  // One that numbers the rows from 1 in each partition.
  [[nodiscard]] ExprPtr numbered(Exprs partition, std::vector<plan::SortKey> order = {});

  // Adds the step. `scope` has the statement's tables, with the written one first, for RETURNING.
  std::optional<Table> finish(Scope scope = {}, NodeList returning = {});

  Binder& binder;
  Level level;
  WriteTarget target;
  Write write;
  NodePtr node;
  std::vector<Outcome> outcomes;
  ExprPtr branch;           // a column with the number of the row's outcome, if there are several
  bool may_repeat = false;  // a row of the table may be matched more than once
  Exprs old_row;

 private:
  // A view of some rows and columns of one table.
  struct WrittenView {
    FoundRelation relation;
    NodePtr rows;  // null once they are taken or passed over
    Exprs table_row;
    std::vector<NamedExpr> columns;  // computed from table_row
    bool has_check_option = false;
    WriteRights rights;
  };

  // write_rights.cpp
  void require_right(ColumnRights WriteRights::*kind, size_t column) const;
  // The command, and SELECT too if the statement reads the table.
  [[nodiscard]] std::vector<PolicyCommand> commands_for(Write::Action action) const;
  // Null if every row takes a branch with that action.
  [[nodiscard]] ExprPtr takes_action(Write::Action action) const;
  [[nodiscard]] std::vector<NamedExpr> named_old_row() const;
  void test_rows(const PolicyTest& test);
  void apply_policies_to_old_rows();
  // `row` is as in check_view.
  void test_new_rows(Exprs& row);

  // through_view.cpp
  void open_view(const std::set<catalog::Privilege>& needed);
  [[nodiscard]] std::optional<size_t> table_column_of(const NamedExpr& view_column) const;
  [[nodiscard]] std::vector<NamedExpr> view_columns_on(const Exprs& row) const;
  // `row` has the values of write.columns, and then reads them from `node`.
  void check_view(Exprs& row);
  [[nodiscard]] ExprPtr value_on_server(size_t column, const Exprs& row) const;

  [[nodiscard]] FromItem scan(const std::shared_ptr<const connectors::Table>& table, const PgQuery__Alias* alias,
                              Exprs& row, Exprs& identity) const;
  [[nodiscard]] size_t find_target_column(const PgQuery__ResTarget& name, std::vector<size_t>& taken) const;
  [[nodiscard]] ExprPtr with_value(const ExprPtr& whole, NodeList path, const ExprPtr& value, size_t column);
  // Throws if the column takes nothing but its default. False if a value for it is to be passed over.
  [[nodiscard]] bool takes_value(size_t column, PgQuery__OverridingKind overriding) const;
  [[nodiscard]] ExprPtr new_value(size_t column) const;
  [[nodiscard]] Exprs new_values();
  [[nodiscard]] Exprs telling_values();
  [[nodiscard]] Table bind_returning(Scope scope, NodeList returning, Exprs row, Step& step, Exprs& outputs);

  const PgQuery__Alias* alias_;
  std::optional<WrittenView> view_;
  Exprs identity_;
  plan::Node* old_rows_ = nullptr;  // the Scan of the rows that an UPDATE or a DELETE changes
  // The statement names a column's value, so that the policies for SELECT apply too.
  std::shared_ptr<bool> reads_table_ = std::make_shared<bool>(false);
  bool has_tested_inserts_ = false;
  std::map<size_t, ExprPtr> defaults_;
};

[[nodiscard]] std::optional<Table> bind_insert(Binder& binder, Level* outer, const PgQuery__InsertStmt& insert);
void bind_merge(Binder& binder, const PgQuery__MergeStmt& merge);
// Takes the builder with the rows that are to be inserted.
void bind_conflict(WriteBuilder& builder, const PgQuery__InsertStmt& insert);
[[nodiscard]] Error unknown_default(const std::string& column);
// A table with those columns and, so far, no rows.
[[nodiscard]] std::shared_ptr<connectors::LateTable> make_late_table(const Binder& binder, const ColumnIds& ids);

}  // namespace tenon::sql
