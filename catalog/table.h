// The tables whose rows Tenon keeps, and sequences.
#pragma once

#include "catalog/view.h"
#include "storage/counter.h"
#include "storage/locks.h"
#include "storage/stored_table.h"

namespace tenon::catalog {

struct StoredExpression {
  std::string sql;
  std::vector<std::string> search_path;
  std::vector<RelationName> sequences;  // that it calls

  bool operator==(const StoredExpression&) const = default;
};

// Where a column's value comes from, if a row is given none.
struct ColumnDefault {
  // The numbers are stored.
  enum class Kind : uint8_t { kPlain, kIdentityByDefault, kIdentityAlways, kGenerated };
  Kind kind = Kind::kPlain;
  StoredExpression value;  // without SQL for NULL

  [[nodiscard]] bool is_identity() const { return kind == Kind::kIdentityByDefault || kind == Kind::kIdentityAlways; }
  bool operator==(const ColumnDefault&) const = default;
};

struct Index {
  std::string name;
  storage::KeyColumns columns;
  bool is_unique = false;
  bool is_primary = false;
  bool is_constraint = false;  // so DROP INDEX may not drop it
  // Of one on expressions, or on some of the rows. `columns` are then all that these read.
  std::vector<StoredExpression> parts;
  StoredExpression predicate;

  // Whether no two rows have the same values in `columns`.
  [[nodiscard]] bool is_plain_key() const { return is_unique && parts.empty(); }
  bool operator==(const Index&) const = default;
};

struct Check {
  std::string name;
  StoredExpression condition;

  bool operator==(const Check&) const = default;
};

struct ForeignKey {
  // PostgreSQL's letters.
  enum class Action : char { kNone = 'a', kRestrict = 'r', kCascade = 'c', kSetNull = 'n', kSetDefault = 'd' };

  std::string name;
  std::vector<std::string> columns;
  RelationName table;
  std::vector<std::string> referenced;
  Action on_update = Action::kNone;
  Action on_delete = Action::kNone;
  bool matches_fully = false;

  bool operator==(const ForeignKey&) const = default;
};

// What makes a table a materialized view.
struct Materialization {
  View query;
  int64_t refresh_micros = 0;  // 0 where it has no schedule
  std::string watermark;       // a column, or empty

  bool operator==(const Materialization&) const = default;
};

struct Table {
  enum class OnCommit : uint8_t { kPreserveRows, kDeleteRows, kDrop };

  storage::TableId id = 0;
  std::vector<Column> columns;
  std::vector<ColumnDefault> defaults;  // for each column
  std::vector<Index> indexes;
  std::vector<Check> checks;
  std::vector<ForeignKey> foreign_keys;
  std::optional<Materialization> materialization;
  std::string owner;  // empty for the catalog's
  OnCommit on_commit = OnCommit::kPreserveRows;
  bool is_compacted = true;  // after each commit, and not only by VACUUM

  [[nodiscard]] storage::Shape shape() const;
  // Null where there is none.
  [[nodiscard]] const Index* primary_key() const;
  // The position of a column that it has, as it spells it.
  [[nodiscard]] size_t position_of(const std::string& column) const;
  bool operator==(const Table&) const = default;
};

// A materialized view's last refreshes.
struct Refresh {
  bool is_populated = true;
  int64_t succeeded = 0;  // these two are timestamps, or 0
  int64_t tried = 0;
  int64_t micros = 0;
  std::string error;  // of the last, if that failed

  bool operator==(const Refresh&) const = default;
};

// What changes with a table's rows. It lies apart from the definitions, so that a write leaves those as they are.
struct TableState {
  storage::TableId id = 0;
  int64_t version = 0;  // random; 0 until it is committed
  storage::TableRows rows;
  Refresh refresh;
  std::shared_ptr<cache::Shelf> shelf;
  std::vector<Column> columns;  // as the transaction that wrote to it had them

  [[nodiscard]] static TableState empty(storage::TableId id, std::string_view name);
};

struct Sequence {
  struct Options {
    TypeId type = TypeId::kBigint;
    int64_t start = 1;
    int64_t increment = 1;
    int64_t least = 1;
    int64_t greatest = INT64_MAX;
    bool cycles = false;

    bool operator==(const Options&) const = default;
  };

  Options options;
  std::shared_ptr<storage::Counter> counter;  // RESTART makes a new one, so that it can be undone
  std::string owner;
  // Of the column that it is dropped with; else empty.
  RelationName table;
  std::string column;

  bool operator==(const Sequence& other) const {
    return std::tie(options, owner, table, column) == std::tie(other.options, other.owner, other.table, other.column) &&
           counter->id() == other.counter->id();
  }
};

}  // namespace tenon::catalog
