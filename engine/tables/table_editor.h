// Applies the parts of CREATE TABLE and ALTER TABLE to a stored or temporary table, and to its rows.
#pragma once

#include "engine/name_lookup.h"

namespace tenon::engine {

class TableEditor {
 public:
  // `table` need not exist yet. One that does has been locked.
  TableEditor(NameLookup& names, const Located& place, catalog::Table table);

  void apply(const sql::TableEdit& edit) { std::visit(*this, edit); }
  // Call for a new table, once it has all its columns.
  void check_generated_columns();
  // Stores the definition as it is by now.
  Located store();

  // table_columns.cpp
  void operator()(const sql::AddColumn& add);
  void operator()(const sql::CopyColumns& copy);
  void operator()(const sql::DropColumn& drop);
  void operator()(const sql::SetDefault& set);
  void operator()(const sql::DropGeneration& drop);
  void operator()(const sql::AlterIdentity& alter);
  void operator()(const sql::SetNullable& set);
  void operator()(const sql::SetType& set);
  void operator()(const sql::RenamePart& rename);
  // table_constraints.cpp
  void operator()(const sql::AddIndex& add);
  void operator()(const sql::AddCheck& add);
  void operator()(const sql::AddForeignKey& add);
  void operator()(const sql::DropConstraint& drop);
  // table_editor.cpp
  void operator()(const sql::RenameTable& rename);
  void operator()(const sql::SetOwner& set);
  void operator()(const sql::SetRowSecurity& set);
  void operator()(const catalog::OptionEdit& edit) const;

 private:
  [[nodiscard]] const catalog::Contents& contents() const {
    return is_temporary_ ? names_.temporary() : names_.catalog().contents();
  }
  [[nodiscard]] size_t find_column(const std::string& name) const;
  [[nodiscard]] bool has_constraint(const std::string& name) const;
  // `stem`, with a number after it if that is taken.
  [[nodiscard]] std::string free_name(const std::string& stem) const;
  void notice(std::string text) const { names_.session().notices.push_back(std::move(text)); }
  [[nodiscard]] catalog::StoredExpression checked(const std::string& sql, const sql::ExpressionUse& use) const;
  // Of the column's default, or of its generated value.
  [[nodiscard]] catalog::StoredExpression checked_for(size_t column, const std::string& sql) const;
  void set_default(size_t column, const sql::DefaultClause& given);
  [[nodiscard]] std::optional<Located> sequence_of(const std::string& column) const;
  // Brings the columns whose type is that of the table's rows up to the column that it has gained.
  void widen_row_type(const sql::AddColumn& added);
  void rename_constraint(const sql::RenamePart& rename);

  [[nodiscard]] bool has_rows() const;
  // As they are before an edit of the columns.
  [[nodiscard]] std::shared_ptr<const connectors::Table> rows();
  // Replaces the rows by `old_rows`, each column from that of its name or from the SQL in `values`, or else its
  // default.
  void rewrite(const std::shared_ptr<const connectors::Table>& old_rows,
               const std::map<size_t, std::string>& values = {});
  // Calls `edit` with each foreign key that refers to the table. It is dropped unless that returns true.
  void edit_references(const std::function<bool(const catalog::RelationName& from, catalog::ForeignKey& key)>& edit);
  // See keep_readers.
  void keeping_views(std::string_view action, std::optional<catalog::Dependents> dependents,
                     const std::function<void()>& change);

  NameLookup& names_;
  catalog::RelationName name_;
  bool is_temporary_;
  catalog::Table table_;
};

}  // namespace tenon::engine
