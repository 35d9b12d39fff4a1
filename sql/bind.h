// From a parsed statement to a Command.
#pragma once

#include "connectors/target.h"
#include "io/input_file.h"
#include "sql/command.h"
#include "sql/parse.h"

namespace tenon::sql {

// The one catalog's name, as in tenon.public.emp.
inline constexpr std::string_view kCatalogName = "tenon";

// The columns of a relation that one privilege covers.
struct ColumnRights {
  std::optional<Error> refusal;  // for any other; nothing where it covers all
  std::set<std::string> columns;

  [[nodiscard]] bool cover(const std::string& column) const { return !refusal || columns.contains(column); }
  void require(const std::string& column) const {
    if (!cover(column)) throw Error(*refusal);
  }
};

// The policies of a table that apply to one role. With none, it has no rows.
struct RowPolicies {
  catalog::RelationName table;
  std::string role;  // whose rights their subqueries have
  std::vector<catalog::Policy> policies;
};

struct FoundRelation {
  // Says of each row, from its values in the columns from `first_position` on, whether the query may use it.
  using Wanted = std::function<std::vector<bool>(size_t first_position, std::span<const Batch> rows)>;
  using Fill = std::function<void(const Wanted&)>;

  catalog::RelationName name;
  std::shared_ptr<const connectors::Table> table;  // null for a view
  std::optional<catalog::View> view;
  std::vector<size_t> generated_columns;
  bool is_stored = false;
  bool is_opaque = false;          // a view that the user may read, but not see behind
  std::optional<Value> table_oid;  // of a table of pg_catalog
  // Says from a row's first column whether the row really exists. It is costly, so the query's conditions go first.
  std::shared_ptr<const expression::Function> row_test;
  // Gives the table its rows, which are costly.
  Fill fill;
  ColumnRights readable;
  std::shared_ptr<const RowPolicies> policies;  // null where none bind the reader
  bool is_personal = false;                     // its server gives each role's login rows of its own
};

struct WriteRights {
  ColumnRights readable;
  ColumnRights insertable;
  ColumnRights updatable;
};

// A table that is to be written.
struct WriteTarget {
  catalog::RelationName name;
  connectors::ChangeTarget rows;
  WriteRights rights;
  std::optional<FoundRelation> view;            // in place of all below
  std::shared_ptr<const RowPolicies> policies;  // as in a FoundRelation
  bool hides_values = false;                    // the user may not read all of it

  // Of one that Tenon keeps.
  std::shared_ptr<const catalog::Table> definition;
  std::vector<size_t> referenced_columns;  // by the foreign keys of any table

  // Of one on a server.
  std::shared_ptr<const connectors::Table> read_back;  // as `rows.table`, but it locks nothing
  std::vector<size_t> guessed_columns;                 // see Wrapper::guessed_columns
  bool takes_conflict = false;                         // the server has yet to decline ON CONFLICT
};

struct FoundSequence {
  catalog::RelationName name;
  expression::Kernel kernel;  // takes the arguments after the name
};

// The tables and views that a session can name. The lookups throw where there is none, or it may not be read.
// `within` is the stored view whose text is being bound, with its owner's rights; null for the session's own text.
class Relations {
 public:
  virtual ~Relations() = default;
  [[nodiscard]] virtual FoundRelation find(const QualifiedName& name, const std::vector<std::string>& search_path,
                                           const catalog::View* within) = 0;
  // An enum, a composite type or a text under a declared collation. It does not throw where there is none.
  [[nodiscard]] virtual std::optional<Type> find_type(const QualifiedName& name,
                                                      const std::vector<std::string>& search_path,
                                                      const catalog::View* within) = 0;
  // Throws 42501 for anyone else. `action` is like "name a file".
  virtual void require_administrator(std::string_view action, const catalog::View* within) = 0;
  // An error of an opaque view's text, without what it could tell of that.
  [[nodiscard]] virtual Error concealed(const Error& error) = 0;
  // A path in FROM, or read_csv.
  // `is_scanned` says that a query will read it at once, and that nothing is kept of its columns.
  [[nodiscard]] virtual std::shared_ptr<const connectors::Table> open_file(
      const connectors::TableDefinition& definition, bool is_scanned) = 0;
  // Each of `needed` must be held on some column at least.
  [[nodiscard]] virtual WriteTarget find_to_write(const QualifiedName& name, const std::set<catalog::Privilege>& needed,
                                                  const catalog::View* within) = 0;
  // For nextval, currval or setval. An identity column's own `expression` needs no rights.
  [[nodiscard]] virtual FoundSequence find_sequence(std::string_view function, const QualifiedName& name,
                                                    const std::vector<std::string>& search_path,
                                                    const catalog::View* within,
                                                    const catalog::StoredExpression* expression) = 0;
  [[nodiscard]] virtual const Prepare& find_prepared(const std::string& name) = 0;
  // All that the client sends for COPY FROM STDIN.
  [[nodiscard]] virtual FileName receive_copy(size_t column_count, bool is_binary) = 0;
  // A view of the rows that break a scorecard's rule. It has one more column than their own, the last.
  [[nodiscard]] virtual FoundRelation find_failing_rows(const std::string& scorecard, const std::string& rule) = 0;
  // The columns of a view, which `bind` gives unless they are known already.
  [[nodiscard]] virtual std::vector<Column> view_columns(const catalog::RelationName& view,
                                                         const std::function<std::vector<Column>()>& bind) = 0;
  // Tells what the places of a stored view that had no pins stand for.
  virtual void pin_view(const catalog::RelationName& view, catalog::ColumnPins pins) = 0;
  // Where persistent Lookups lie; `named` is a hint's cache_directory.
  [[nodiscard]] virtual std::filesystem::path lookup_directory(const std::optional<std::string>& named) = 0;
};

struct BindOptions {
  Relations& relations;
  const Settings& settings;
  const std::filesystem::path& working_directory;
  expression::ContextPtr context;
  std::span<const Value> parameters;
  // To describe a statement without values: the types that are known. The others are filled in.
  std::vector<Type>* parameter_types = nullptr;
  // In an opaque view, where the user's own setting could bring hidden rows to light.
  bool opaque_joins_are_case_sensitive = true;
  // A boolean is ODBC's SQL_BIT, whose values are written 0 and 1.
  bool booleans_are_bits = false;
};

[[nodiscard]] Command bind(const Statement& statement, const BindOptions& options);
// The columns of a view. What Relations::view_columns knows of the views below it is not bound again.
[[nodiscard]] std::vector<Column> describe_view(const FoundRelation& view, const BindOptions& options);

// What an expression in a table's definition may read, and what it must give.
struct ExpressionUse {
  std::string_view clause;       // for messages
  std::optional<Column> column;  // that it is assigned to
  bool is_condition = false;
  bool reads_row = true;
  bool is_immutable = false;
};
// Gives it as it is stored.
[[nodiscard]] catalog::StoredExpression check_table_expression(const std::string& sql, const std::string& table_name,
                                                               const catalog::Table& table, const ExpressionUse& use,
                                                               const BindOptions& options);
[[nodiscard]] storage::Key compile_key(const catalog::Table& table, const catalog::Index& index,
                                       const BindOptions& options);

// What a view's text must become, to mean the same once a relation that it reads has a new name, or a column of that.
struct Renaming {
  catalog::RelationName relation;
  catalog::RelationName new_name;
  std::string column;
  std::string new_column;
  std::vector<std::string> columns;  // all that it has so far, where one is renamed
};
[[nodiscard]] catalog::View after_renaming(const FoundRelation& view, const Renaming& renaming,
                                           const BindOptions& options);
// The view with a list of names for all its columns.
[[nodiscard]] catalog::View with_column_names(const FoundRelation& view, std::vector<std::string> names,
                                              const BindOptions& options);
// An expression in which the calls on one sequence spell its name in another way.
[[nodiscard]] std::string with_sequence_renamed(const std::string& sql, const catalog::RelationName& sequence,
                                                const std::string& spelled);

// The table that a policy is on.
struct PolicyTable {
  catalog::RelationName name;
  std::vector<Column> columns;
};
// Gives it as it is stored.
[[nodiscard]] catalog::PolicyExpression check_policy(const std::string& sql, const PolicyTable& table,
                                                     const BindOptions& options);
[[nodiscard]] catalog::PolicyExpression after_renaming(const catalog::PolicyExpression& expression,
                                                       const PolicyTable& table, const Renaming& renaming,
                                                       const BindOptions& options);
// What each reference to a column means, in the order of the text.
[[nodiscard]] std::vector<std::pair<catalog::RelationName, Column>> columns_read_by(
    const catalog::PolicyExpression& expression, const PolicyTable& table, const BindOptions& options);

// For each column of a view, the columns of tables and files that its values are computed from.
struct ColumnLineage {
  std::string column;
  std::set<std::pair<catalog::RelationName, std::string>> sources;  // a file has its path as its name, and no schema
};
[[nodiscard]] std::vector<ColumnLineage> trace_view(const FoundRelation& view, const BindOptions& options);

}  // namespace tenon::sql
