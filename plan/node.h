// A plan, as data. The binder makes the logical part, and the planner rewrites it and fills in the physical part.
//
// Every column has an id of its own throughout a statement. So no operator needs to hide or rename a column: all but
// Aggregate and Union pass on whatever their children give, and the planner then keeps only what is used.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/settings.h"
#include "expression/registry.h"
#include "source/table.h"
#include "vector/sort_key.h"

namespace tenon::plan {

using expression::ColumnId;
using expression::ExprPtr;
using expression::Exprs;
using ColumnIds = std::vector<ColumnId>;
// One item of a FROM clause: a table, a view or a subquery.
using RelationId = uint32_t;

struct Node;
using NodePtr = std::unique_ptr<Node>;

struct Definition {
  ColumnId id;
  ExprPtr expr;
};

struct SortKey {
  ExprPtr expr;
  Direction direction;
};

struct Scan {
  std::shared_ptr<const connectors::Table> table;
  std::string name;
  ColumnIds ids;  // one for each column of the table

  Exprs conditions;                        // applied as the rows are read
  std::vector<connectors::Filter> pushed;  // given to the source
  connectors::Ordering ordering;           // relied on, and so verified
};

struct Values {
  ColumnIds ids;
  std::vector<Exprs> rows;  // of no column
};

// Repeats each row for every value from start to stop.
struct Series {
  ColumnId id;
  ExprPtr start;
  ExprPtr stop;
  ExprPtr step;
  ExprPtr next;  // from `id` and the child's columns; null for integers
};

// Repeats each row for the elements of arrays and the values of series, all in step. One that ends early gives NULLs.
struct Unnest {
  std::vector<Definition> arrays;  // each id stands for an element
  std::vector<Series> series;
  std::optional<ColumnId> ordinality;  // counts each row's repeats from 1
};

struct Filter {
  Exprs conditions;
};

// Adds columns, each from the child's columns alone.
struct Compute {
  std::vector<Definition> columns;
};

// kSingle joins as kLeft does, to a scalar subquery that gives at most one row for each left row.
// kMark adds a column that says whether the left row has a match.
enum class JoinType : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti, kMark, kSingle };

struct JoinKey {
  ExprPtr left;
  ExprPtr right;
  bool null_safe = false;   // IS NOT DISTINCT FROM
  bool descending = false;  // of a merge
};

// A comparison that a range join looks up: master <= detail, or master >= detail. The condition still decides.
struct RangeBound {
  ExprPtr master;
  ExprPtr detail;
  bool master_is_lower = true;
  // Where a NULL on that side is no bound, rather than no match.
  bool master_is_open = false;
  bool detail_is_open = false;
};

// The master's values of one key or bound go to the source of the Scan that gives `column`, which then reads less.
// That Scan waits for them.
struct KeyFilter {
  // What every row with a match has in `detail`: one of those values, or at least the least, or at most the greatest.
  enum class Test : uint8_t { kAmong, kAtLeast, kAtMost };

  ExprPtr master;
  ExprPtr detail;  // of `column` alone, and rising with it
  ColumnId column;
  Test test = Test::kAmong;
  bool master_is_open = false;  // as in a RangeBound
  bool lists = false;           // the source also takes more keys than a filter holds, and several keys together
};

// The Scan that gives `columns` drops the rows whose values there no row of the master has, before it converts their
// other columns.
struct Sieve {
  Exprs master;
  ColumnIds columns;
  bool waits = false;  // the Scan starts only when the master has ended
};

// Two texts that are alike in every match, which an index of their trigrams finds.
struct Likeness {
  ExprPtr left;
  ExprPtr right;
  double least_similarity = 0;
  std::optional<uint32_t> most_edits;  // in its place
};

struct JoinerProperties {
  std::optional<size_t> index_cache_size;
  std::optional<size_t> data_cache_size;
  std::optional<std::string> cache_directory;
  std::optional<bool> case_sensitive;
};

enum class MultipleMatch : uint8_t { kAll, kFirst, kLast, kError };

struct LookupProperties {
  std::string hint;  // as written
  MultipleMatch on_multiple_match = MultipleMatch::kAll;
  bool store_on_disk = false;
  std::optional<size_t> max_buffer_rows;

  std::string persistent;  // its name; empty for a cache that goes with the statement
  std::filesystem::path directory;
  bool refresh = false;
  std::string rebuild_query;  // which builds the same cache, and does nothing else
};

struct Join {
  JoinType type = JoinType::kInner;
  Exprs conditions;
  bool lateral = false;  // the right child may read the left one's columns; the planner undoes this
  ColumnId mark = 0;
  // Of ANY: the mark is true if this is true for some match, else NULL if it is NULL for some.
  ExprPtr mark_condition;
  // Of a lateral join: a column of the left child. Where it is false, nothing reads what the right child gives.
  ExprPtr guard;
  bool needs_gate = false;  // and the right child must not even start unless the guard is true for some row
  // Of a semi join with no conditions: the left child starts only once the right one has given a row.
  bool is_gate = false;

  JoinAlgorithm algorithm = JoinAlgorithm::kAuto;
  std::vector<JoinKey> keys;  // taken out of `conditions`
  bool null_aware = false;    // the one key stands for `mark_condition`
  std::vector<RangeBound> bounds;
  std::optional<JoinKey> range_group;  // equal in every match; the bounds apply within it
  size_t master = 1;                   // which child
  std::string reason;
  JoinerProperties properties;
  bool master_is_unsure = false;       // so the input that ends first may take its place
  std::optional<size_t> ordered_side;  // of an outer merge: the child whose order its unmatched rows must keep
  std::optional<Likeness> likeness;    // of a nested loop
  // Their Scans lie in the detail, or in the master of a Joiner above that joins on the same values.
  std::vector<KeyFilter> key_filters;
  std::vector<Sieve> sieves;
  double most_awaited_rows = 0;  // no Scan waits for a master that has more
  // In a recursive query: the right child is the same in every round, so later rounds share one cache of it.
  bool keeps_right = false;
  // Of a Lookup. Its right child is a SharedRead, which no pass looks into or moves.
  std::optional<LookupProperties> lookup;
};

struct AggregateCall {
  ColumnId id;
  expression::BoundAggregate function;
  bool distinct = false;  // the planner turns this into two Aggregates
  ExprPtr filter;
  std::vector<SortKey> order;
};

struct Aggregate {
  std::vector<Definition> keys;
  std::vector<AggregateCall> calls;
  std::vector<std::vector<Value>> seeds;  // groups that exist even with no row: the empty grouping sets
  // If it streams: the input's order, in the keys' own ids. Groups leave in it, but for those with a NULL key.
  std::vector<SortKey> order;
};

// Repeats each row once for each variant, adding that variant's columns.
struct Expand {
  ColumnIds ids;
  std::vector<Exprs> variants;
};

// Of each group, only the rows whose number or rank is at most `count` will be read.
struct GroupLimit {
  enum class Kind : uint8_t { kRows, kRank, kDenseRank };
  size_t group_keys = 0;  // the first of the Sort's keys
  Kind kind = Kind::kRows;
  uint64_t count = 0;
};

struct Sort {
  std::vector<SortKey> keys;
  std::optional<uint64_t> limit;  // rows after these will not be read
  std::optional<GroupLimit> rank;
  std::optional<ColumnId> cut_column;  // of the Scan that can drop the rows whose first key comes too late
  // Its columns for the first keys, if it reads those alone beforehand, to learn how late that is.
  ColumnIds scouted;
};

struct Limit {
  std::optional<uint64_t> count;
  uint64_t offset = 0;
  std::vector<SortKey> ties;  // WITH TIES
  // It limits nothing, but keeps a condition that can fail, and so tell of a value, from the rows that a view hides.
  bool is_barrier = false;
};

// UNION ALL.
struct Union {
  ColumnIds ids;
  std::vector<ColumnIds> inputs;  // for each child
};

struct FrameBound {
  enum class Kind : uint8_t { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };
  Kind kind;
  // For kPreceding and kFollowing. In ROWS and GROUPS: a bigint constant, not negative.
  // In RANGE: the current row's order key, moved by the offset, in the type of Frame::range_key.
  ExprPtr offset;
};

struct Frame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  enum class Exclude : uint8_t { kNone, kCurrentRow, kGroup, kTies };
  Unit unit = Unit::kRange;
  FrameBound start{FrameBound::Kind::kUnboundedPreceding};
  FrameBound end{FrameBound::Kind::kCurrentRow};
  Exclude exclude = Exclude::kNone;
  ExprPtr range_key;  // the one order key, in the type of the RANGE offsets; null without them
};

enum class WindowFunction : uint8_t {
  kRowNumber,
  kRank,
  kDenseRank,
  kPercentRank,
  kCumeDist,
  kNtile,       // integer buckets
  kLag,         // value, integer offset, default of the value's type
  kLead,        // the same
  kFirstValue,  // value
  kLastValue,   // value
  kNthValue,    // value, integer n
  kAggregate,
};

struct WindowCall {
  ColumnId id;
  WindowFunction kind;
  expression::BoundAggregate function;  // name, arguments and result; an accumulator for kAggregate only
  ExprPtr filter;
  Frame frame;
};

// The planner puts a Sort by partition and order below it.
struct Window {
  Exprs partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
};

// Rows that are computed once and read in several places.
struct SharedPlan {
  NodePtr plan;
  ColumnIds columns;
  std::string name;
  // kStreamed: its readers go side by side, and only the rows between them are cached.
  enum class Use : uint8_t { kCached, kStreamed, kLookup } use = Use::kCached;

  // What a persistent Lookup's rows depend on. It holds every column.
  struct Source {
    std::string from_item;  // as SQL
    std::filesystem::path working_directory;
    std::string views;
    std::string tables;  // as RememberedTables reads them
  };
  std::optional<Source> source;
};

struct SharedRead {
  std::shared_ptr<SharedPlan> shared;
  ColumnIds ids;  // one for each of shared->columns
};

// WITH RECURSIVE. The first child gives the first rows; the second gives more from the last round's, until none come.
struct Recursion {
  ColumnIds ids;
  std::vector<ColumnIds> inputs;
  bool distinct = false;
  uint32_t work_table = 0;
};

struct WorkTable {
  ColumnIds ids;
  uint32_t work_table = 0;
};

using Operator = std::variant<Scan, Values, Series, Filter, Compute, Join, Aggregate, Expand, Sort, Limit, Union,
                              Window, SharedRead, Recursion, WorkTable, Unnest>;

struct Node {
  Operator op;
  std::vector<NodePtr> children;
  std::vector<RelationId> relations;  // of a leaf: the FROM items it lies in, outermost first

  ColumnIds output;  // the columns that are used above, in the order of the batches
  double estimated_rows = 0;

  template <typename T>
  [[nodiscard]] T* as() {
    return std::get_if<T>(&op);
  }
  template <typename T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&op);
  }
};

}  // namespace tenon::plan
