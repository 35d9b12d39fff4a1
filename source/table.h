// What a source implements. Call order: describe, support for each filter, then scan.
#pragma once

#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include <limits>
#include "core/cancellation.h"
#include "core/memory.h"
#include "io/fetch.h"
#include "vector/vector.h"

namespace tenon::connectors {

class Rejects;
namespace remote {
class SqlTable;
}

struct OrderedColumn {
  size_t column;
  bool descending = false;

  bool operator==(const OrderedColumn&) const = default;
};

// The order, by Tenon's comparison, of the rows that have no NULL in these columns. The others may lie anywhere.
using Ordering = std::vector<OrderedColumn>;

// What the values of a file's column have shown, beside its type.
struct ColumnTraits {
  bool is_inferred = false;
  bool is_untyped = false;          // it has no value, so any type would do
  bool holds_only_numbers = false;  // as text, which a cast reads
  bool is_misordered = false;       // numbers or dates as text, which would sort by their spelling
  bool holds_codes = false;         // such as 007, which are no numbers
  bool may_hold_versions = false;   // 1.1 and 1.10

  bool operator==(const ColumnTraits&) const = default;
};

// One thing that was detected in a file, or left out of it.
struct Finding {
  std::string what;
  std::string value;
  std::optional<uint64_t> line;
  std::string why;
};

struct TableFacts {
  std::vector<Column> columns;
  double estimated_rows = 0;
  std::vector<size_t> primary_key;
  // The orders that a scan can give without sorting. The engine checks the one it relies on.
  std::vector<Ordering> orderings;
  std::vector<std::string> notes;    // for the user, on guesses that were made in reading it
  std::vector<ColumnTraits> traits;  // by column, or none at all
  bool takes_any_column = false;     // it has no row, and names no column
  bool has_exact_rows = false;       // estimated_rows is what a scan would give
};

// What a source has on record of one column's values, as a Parquet file has in its footer.
struct ColumnSummary {
  std::optional<Value> least;
  std::optional<Value> greatest;
  std::optional<double> nulls;
  std::optional<double> text_bytes;  // of a usual value
  bool is_exact = false;             // in its bounds and NULLs; it then lacks bounds only if it has no value
  bool is_clustered = false;         // like values lie together, so a sample of a few places misses most
};

// Between which numbers that of a column's distinct values lies.
struct DistinctBounds {
  double least = 1;
  double most = std::numeric_limits<double>::infinity();
};

// A table as its source names it. The schema is empty where the source has none.
using SourceName = std::pair<std::string, std::string>;

struct ForeignKey {
  std::string name;  // may be empty
  SourceName referenced;
  // Each column, and the one it refers to, by their names in the source. No name stands for the primary key's column.
  std::vector<std::pair<std::string, std::string>> columns;
  std::string update_rule;  // in SQL's words, as NO ACTION
  std::string delete_rule;
};

// How a table is tied to the others of its server.
struct Links {
  SourceName name;
  std::vector<std::string> column_names;  // of describe().columns, in the source
  std::vector<ForeignKey> foreign_keys;
};

enum class Comparison : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kIsNull,
  kIsNotNull,
  kIn
};

// `column comparison value`. The value has the column's type and is not NULL; the two NULL tests ignore it.
struct Filter {
  size_t column;
  Comparison comparison;
  Value value;
  std::vector<Value> values;  // of kIn, in place of `value`; never none

  bool is_sorted = false;  // `values` ascend

  [[nodiscard]] std::span<const Value> operands() const {
    return comparison == Comparison::kIn ? values : std::span(&value, comparison < Comparison::kIsNull ? 1 : 0);
  }
};

inline constexpr size_t kMostListedValues = 10'000;

// The values that some columns have together in every row that is wanted: more than a Filter lists, or of several
// columns. The source may give other rows too.
struct KeyList {
  std::vector<size_t> columns;
  Batch keys;  // distinct, and without NULL; a key's type may be wider than its column's
};

// kLoose: the source may return extra rows, never too few, so Tenon applies the filter again.
enum class Support : uint8_t { kNone, kLoose, kExact };

// Only the rows that come first by one column are wanted, and how far those reach narrows as they are read.
struct Cutoff {
  struct Bound {
    Value value;
    bool is_wanted = true;  // or only those that come before it
  };

  size_t column = 0;
  bool descending = false;
  bool keeps_nulls = false;
  std::function<std::optional<Bound>()> bound;  // thread-safe; nothing while any value may be wanted
};

struct ScanRequest {
  std::vector<size_t> columns;  // may be empty, for count(*)
  std::vector<Filter> filters;  // none that is kNone
  Ordering ordering;            // empty, or one that describe() offered, or the start of one
  size_t max_readers = 1;
  std::shared_ptr<const Cancellation> cancellation;
  Rejects* rejects = nullptr;      // without it, a bad row is always an error
  std::vector<KeyList> key_lists;  // only those that it supports
  std::optional<Cutoff> cutoff;    // the source may ignore it, or give its morsels in another order for it
};

// One worker's view of a Scan. Calls may come from different threads, but one at a time, and a Reader may be left
// between calls for any length of time: it must never wait for what another Reader does in a later call.
class Reader {
 public:
  using Sleep = Fetch::Sleep;

  virtual ~Reader() = default;
  // False if next_morsel would have to wait for the source. It has then called `sleep`, and keeps the result till then.
  [[nodiscard]] virtual bool is_ready(const Sleep& /*sleep*/) { return true; }
  // Claims the Scan's next morsel. Their numbers run from 0 without a gap, in the order of the rows.
  // Nothing only at the true end of the data; a lost source throws.
  [[nodiscard]] virtual std::optional<uint64_t> next_morsel() = 0;
  // Moves to the morsel's next rows and says how many they are: at most kBatchRows, or 0 at its end.
  [[nodiscard]] virtual size_t next_rows() = 0;
  // The number of the morsel's first row, in a table that then gives the rest of the morsel without a gap.
  [[nodiscard]] virtual uint64_t first_row() const { return 0; }
  // Converts request.columns[position] of the current rows: of all, or of the ascending `rows` among them.
  // The engine asks for a filter's columns first, and for the others only in the rows that pass.
  [[nodiscard]] virtual Vector column(size_t position, std::optional<Rows> rows) = 0;
};

class Scan {
 public:
  virtual ~Scan() = default;
  // How many Readers can work at once; from 1 to request.max_readers.
  [[nodiscard]] virtual size_t useful_readers() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Reader> make_reader() = 0;
  // Only the scan of one file tells these three.
  [[nodiscard]] virtual bool has_morsel(uint64_t /*number*/) const { return false; }
  [[nodiscard]] virtual bool is_remote_file() const { return false; }
  // Starts to fetch what a Reader will need for that morsel. Null if nothing can be fetched ahead.
  [[nodiscard]] virtual std::unique_ptr<Fetch> fetch(uint64_t /*morsel*/) { return nullptr; }
};

// Thread-safe, and unchanging: a source that has changed is opened as a new Table.
class Table {
 public:
  virtual ~Table() = default;
  // The same, in any process, for the same definition on an unchanged source. Empty where that cannot be told.
  std::string identity;
  uint64_t scratch_bytes = 0;  // on disk, in copies of its files
  uint64_t sampled_bytes = 0;  // of the text whose types come from a sample
  [[nodiscard]] virtual const TableFacts& describe() const = 0;
  // The column in up to kBatchRows rows from all over the table, for estimates. Every column has the same rows, or
  // none. A bad value is NULL here.
  [[nodiscard]] virtual Vector sample(size_t column) const = 0;
  [[nodiscard]] virtual size_t sample_bytes() const { return 0; }
  // Where a sample takes a request to another machine, it pays to tell of all that may be wanted before the first.
  [[nodiscard]] virtual bool has_remote_samples() const { return false; }
  virtual void expect_samples(std::span<const size_t> /*columns*/) const {}
  // These two may ask the source, where it keeps better figures than describe() and sample() give.
  [[nodiscard]] virtual double estimated_rows() const { return describe().estimated_rows; }
  [[nodiscard]] virtual DistinctBounds distinct_values(size_t /*column*/) const { return {}; }
  [[nodiscard]] virtual ColumnSummary summary(size_t /*column*/) const { return {}; }
  [[nodiscard]] virtual Support support(const Filter& /*filter*/) const { return Support::kNone; }
  // Whether filters on the column spare it reading rows, so that a join's keys are worth waiting for.
  [[nodiscard]] virtual bool can_skip_by(size_t /*column*/) const { return false; }
  // Whether it supports some key lists, and whether it supports that one.
  [[nodiscard]] virtual bool takes_key_lists() const { return false; }
  [[nodiscard]] virtual bool supports(const KeyList& /*list*/) const { return false; }
  // The Table outlives the Scan, and the Scan its Readers.
  [[nodiscard]] virtual std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const = 0;
  // Asks the source, so it is for listings and not for every query.
  [[nodiscard]] virtual Links links() const { return {}; }
  // Of a table on a server that speaks SQL.
  [[nodiscard]] virtual const remote::SqlTable* remote() const { return nullptr; }
  // The same, or its stand-in where the table has a better scan of its own and is sent only joins and groupings.
  [[nodiscard]] virtual const remote::SqlTable* sendable() const { return remote(); }
  // Tells its server from any other, where that has transactions. Else it is empty.
  [[nodiscard]] virtual std::string server_key() const { return {}; }

  // Where types come from a sample: how much check_types would have to read to be sure of these columns.
  [[nodiscard]] virtual uint64_t unchecked_bytes(std::span<const size_t> /*columns*/) const { return 0; }
  virtual void check_types(std::span<const size_t> /*columns*/, const Cancellation& /*cancellation*/) const {}
  // Its columns are those of its first rows. A whole scan confirms them, and check_types finds the others.
  [[nodiscard]] virtual bool has_guessed_columns() const { return false; }
  // A scan may yet meet rows that are none, and then corrects the table and fails.
  [[nodiscard]] virtual bool may_hold_totals() const { return false; }
  // Null unless check_types has found that other types fit.
  [[nodiscard]] virtual std::shared_ptr<const Table> corrected() const { return nullptr; }
  // The value that gave an inferred column its type, like `file "a.csv", line 7, column "qty" has "many"`. These two
  // may read the whole file.
  [[nodiscard]] virtual std::string reason_for_type(size_t /*column*/) const { return {}; }
  [[nodiscard]] virtual std::vector<Finding> findings() const { return {}; }
};

// The detail of the error for a value that check_types would make room for.
inline constexpr std::string_view kTypeWasInferred = "The type was inferred from a sample of the file.";

// For a table that has the same rows of all its columns at hand, or none.
[[nodiscard]] inline Vector sampled_column(const Batch& sample, size_t column) {
  return sample.size == 0 ? Vector() : sample.columns[column];
}

[[nodiscard]] inline std::vector<size_t> all_columns(const Table& table) {
  std::vector<size_t> all(table.describe().columns.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// After every correction so far.
[[nodiscard]] inline std::shared_ptr<const Table> newest(std::shared_ptr<const Table> table) {
  while (std::shared_ptr<const Table> next = table->corrected()) table = std::move(next);
  return table;
}

// With types that hold every value.
[[nodiscard]] inline std::shared_ptr<const Table> checked_whole(std::shared_ptr<const Table> table,
                                                                const Cancellation& cancellation) {
  table = newest(std::move(table));
  table->check_types(all_columns(*table), cancellation);
  return newest(std::move(table));
}

}  // namespace tenon::connectors
