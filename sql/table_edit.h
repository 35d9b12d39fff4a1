// The parts of CREATE TABLE and ALTER TABLE. A new table is an empty one to which they are applied.
#pragma once

#include "catalog/change.h"
#include "sql/qualified_name.h"

namespace tenon::sql {

// What is not given stays as it is. NO MINVALUE and NO MAXVALUE give an empty one, and so does a bare RESTART.
struct SequenceOptions {
  using Number = std::optional<std::optional<int64_t>>;

  std::optional<TypeId> type;
  Number start;
  Number increment;
  Number least;
  Number greatest;
  Number restart;
  std::optional<bool> cycles;
  std::string name;                                  // of an identity column's; empty for one that is made up
  std::optional<std::vector<std::string>> owned_by;  // a table's name and a column's; none for NONE
};

// Expressions are texts, which are bound once the table has its columns.
struct DefaultClause {
  catalog::ColumnDefault::Kind kind = catalog::ColumnDefault::Kind::kPlain;
  std::string sql;                          // empty for none
  std::optional<SequenceOptions> sequence;  // that is to be made for a serial or identity column
};

struct AddColumn {
  Column column;
  DefaultClause given;
  bool if_not_exists = false;
};

struct AddIndex {
  std::string name;  // empty for one that is made up
  std::vector<std::string> columns;
  bool is_unique = true;
  bool is_primary = false;
  bool is_constraint = true;
  bool if_not_exists = false;
  std::vector<std::string> parts;  // as SQL, in place of `columns`, if one is an expression or there is a predicate
  std::string predicate;
};

struct AddCheck {
  std::string name;
  std::string sql;
};

struct AddForeignKey {
  catalog::ForeignKey key;  // its names are as they were written
};

// LIKE.
struct CopyColumns {
  QualifiedName table;
  bool has_checks = false;
  bool has_defaults = false;
  bool has_generated = false;
  bool has_identities = false;
  bool has_indexes = false;
};

struct DropColumn {
  std::string column;
  bool if_exists = false;
  catalog::Dependents dependents = catalog::Dependents::kRestrict;
};

struct DropConstraint {
  std::string name;
  bool if_exists = false;
  catalog::Dependents dependents = catalog::Dependents::kRestrict;
  bool is_index = false;  // of DROP INDEX
};

struct SetDefault {
  std::string column;
  DefaultClause given;
};

// DROP IDENTITY, or DROP EXPRESSION.
struct DropGeneration {
  std::string column;
  bool is_identity = true;
  bool if_exists = false;
};

struct AlterIdentity {
  std::string column;
  std::optional<catalog::ColumnDefault::Kind> kind;
  SequenceOptions options;
};

struct SetNullable {
  std::string column;
  bool is_nullable = true;
};

struct SetType {
  std::string column;
  Type type;
  std::string sql;  // of USING
};

struct RenamePart {
  bool is_column = true;  // or a constraint
  std::string old_name;
  std::string new_name;
};

// What is empty stays.
struct RenameTable {
  catalog::RelationName name;
};

struct SetOwner {
  std::string role;  // empty for the catalog's owner
};

// What is not given stays.
struct SetRowSecurity {
  std::optional<bool> is_enabled;
  std::optional<bool> is_forced;
};

using TableEdit = std::variant<AddColumn, AddIndex, AddCheck, AddForeignKey, CopyColumns, DropColumn, DropConstraint,
                               SetDefault, DropGeneration, AlterIdentity, SetNullable, SetType, RenamePart, RenameTable,
                               SetOwner, SetRowSecurity, catalog::OptionEdit>;

}  // namespace tenon::sql
