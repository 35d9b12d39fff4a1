// What a statement asks for, with its names looked up and its queries bound.
#pragma once

#include "catalog/change.h"
#include "sql/access_command.h"
#include "sql/parse.h"
#include "sql/query.h"
#include "sql/table_edit.h"

namespace tenon::sql {

struct Explain {
  enum class Format : uint8_t { kText, kJson, kPicture, kHtml };
  // The first rows that one operator gives, in place of the plan.
  struct Preview {
    uint64_t id = 0;
    uint64_t rows = 10;
  };

  Query query;
  bool analyze = false;
  Format format = Format::kText;
  std::string file;  // to be written, if it is not empty
  std::optional<Preview> preview;
  bool has_parameters = false;  // without values, for it is being described
};

// COPY … TO.
struct Copy {
  Query query;
  std::string path;  // empty for STDOUT
  connectors::Options options;
};

struct Truncate {
  std::vector<QualifiedName> tables;
  bool restarts_identities = false;
  catalog::Dependents dependents = catalog::Dependents::kRestrict;
};

// VACUUM or ANALYZE.
struct Vacuum {
  std::vector<QualifiedName> tables;  // none for all
  bool only_analyzes = false;
};

// Also of a materialized view.
struct CreateTable {
  QualifiedName name;
  bool if_not_exists = false;
  bool temporary = false;
  std::vector<TableEdit> edits;
  catalog::Table::OnCommit on_commit = catalog::Table::OnCommit::kPreserveRows;
  std::optional<Query> rows;    // of CREATE TABLE AS
  connectors::Options options;  // of WITH
  std::optional<catalog::View> query;
  bool has_data = true;
};

// Also CREATE INDEX, and the forms of ALTER that other relations share with a table.
struct AlterTable {
  QualifiedName name;
  std::vector<TableEdit> edits;
  std::string tag = "ALTER TABLE";
  bool if_exists = false;
};

struct RefreshView {
  QualifiedName name;
  bool has_data = true;
};

// CREATE SEQUENCE or ALTER SEQUENCE.
struct DefineSequence {
  QualifiedName name;
  SequenceOptions options;
  bool creates = true;
  bool temporary = false;
  bool may_skip = false;  // IF EXISTS, or IF NOT EXISTS
};

struct Prepare {
  std::string name;
  std::shared_ptr<const Statement> statement;
  std::vector<Type> parameter_types;
};

struct CreateView {
  QualifiedName name;
  catalog::View view;
  bool replace = false;
  bool temporary = false;
  std::vector<Column> columns;
};

struct CreateSchema {
  std::string name;
  bool if_not_exists = false;
  std::optional<std::string> owner;
};

// An enum or a composite type, or a collation as the type of a text under it.
struct CreateType {
  QualifiedName name;
  Type type;
  bool if_not_exists = false;
};

// Of one whose functions are always there.
struct CreateExtension {};

// ADD VALUE, or RENAME VALUE if there is an `old_label`.
struct AlterEnum {
  QualifiedName name;
  std::string label;
  std::optional<std::string> old_label;
  std::optional<std::string> neighbour;
  bool is_after = true;
  bool if_not_exists = false;
};

struct CreateServer {
  catalog::Server server;
  bool if_not_exists = false;
};

struct AlterServer {
  std::string name;
  catalog::OptionEdit options;
};

// Of what is no relation, column or constraint. Those are an AlterTable.
struct Rename {
  catalog::Subject::Kind kind;
  QualifiedName name;  // of a policy, that of its table
  std::string new_name;
  std::string policy;
  bool if_exists = false;
};

struct CommentOn {
  catalog::Subject::Kind kind;
  QualifiedName name;      // of a part, that of its relation
  std::string part;        // a column, a constraint or a policy
  std::string given_kind;  // as the statement has it: "foreign table"
  std::string text;        // empty for none
};

struct CreateForeignTable {
  QualifiedName name;
  catalog::ForeignTable table;
  bool if_not_exists = false;
};

struct ImportSchema {
  std::string server;
  std::string remote_schema;
  std::string local_schema;
  std::vector<std::string> listed;
  bool only_listed = false;  // LIMIT TO, rather than EXCEPT
};

struct Drop {
  enum class Kind : uint8_t {
    kTable,
    kForeignTable,
    kView,
    kMaterializedView,
    kSequence,
    kIndex,
    kSchema,
    kServer,
    kType,
    kCollation
  };
  Kind kind;
  std::vector<QualifiedName> names;
  bool if_exists = false;
  catalog::Dependents dependents = catalog::Dependents::kRestrict;
};

struct Set {
  std::string name;                  // empty for RESET ALL
  std::optional<std::string> value;  // nothing for the default
  bool is_local = false;             // it lasts until the transaction ends
};

struct Show {
  std::string name;  // "all" for all
};

// SET TRANSACTION, and SET SESSION CHARACTERISTICS.
struct SetModes {
  std::vector<Set> modes;
};

struct Transaction {
  enum class Kind : uint8_t { kBegin, kCommit, kRollback, kSavepoint, kRelease, kRollbackTo };
  Kind kind;
  std::string savepoint;
  std::vector<Set> modes;
  bool chains = false;
};

enum class Discard : uint8_t { kAll, kPlans, kSequences, kTemp };

struct Deallocate {
  std::string name;  // empty for all
};

// There is nothing to stop, for Tenon has no LISTEN. Pools send it when they take a connection back.
struct Unlisten {};

struct DeclareCursor {
  std::string name;
  plan::Plan plan;
  bool with_hold = false;
  bool scrolls = false;
  std::string text;
};

struct Fetch {
  enum class Direction : uint8_t { kForward, kBackward, kAbsolute, kRelative };
  std::string cursor;
  Direction direction = Direction::kForward;
  int64_t count = 0;
  bool only_moves = false;
};

// In a mode that keeps out no reader and no writer.
struct LockTables {
  std::vector<QualifiedName> tables;
};

struct CloseCursor {
  std::string name;  // empty for all
};

struct Call {
  QualifiedName name;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> named_arguments;
};

using Command =
    std::variant<Query, Explain, Copy, Truncate, Vacuum, CreateTable, AlterTable, RefreshView, DefineSequence, Prepare,
                 CreateView, CreateSchema, CreateServer, AlterServer, CreateForeignTable, ImportSchema, Drop, Set, Show,
                 Call, SetModes, Transaction, Discard, Deallocate, Unlisten, DeclareCursor, Fetch, CloseCursor,
                 LockTables, DefineRole, DropRoles, GrantRoles, GrantPrivileges, CreateType, AlterEnum, CreateExtension,
                 Rename, CommentOn, SetForRole, Disown, GrantDefaults, SetSchemaOwner, DefinePolicy, DropPolicy,
                 DefineMapping>;

}  // namespace tenon::sql
