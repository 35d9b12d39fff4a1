// What a source implements. Call order: describe, support for each filter, then scan.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/cancellation.h"
#include "core/memory.h"
#include "core/vector.h"

namespace tenon::connectors {

struct OrderedColumn {
  size_t column;
  bool descending = false;

  bool operator==(const OrderedColumn&) const = default;
};

// The order, by Tenon's comparison, of the rows that have no NULL in these columns. The others may lie anywhere.
using Ordering = std::vector<OrderedColumn>;

struct TableFacts {
  std::vector<Column> columns;
  double estimated_rows = 0;
  std::vector<size_t> primary_key;
  // The orders that a scan can give without sorting. The engine checks the one it relies on.
  std::vector<Ordering> orderings;
};

enum class Comparison : uint8_t { kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual, kIsNull, kIsNotNull };

// `column comparison value`. The value has the column's type and is not NULL; the two NULL tests ignore it.
struct Filter {
  size_t column;
  Comparison comparison;
  Value value;
};

// kLoose: the source may return extra rows, never too few, so Tenon applies the filter again.
enum class Support : uint8_t { kNone, kLoose, kExact };

struct ScanRequest {
  std::vector<size_t> columns;  // may be empty, for count(*)
  std::vector<Filter> filters;  // none that is kNone
  Ordering ordering;            // empty, or one that describe() offered, or the start of one
  size_t max_readers = 1;
  std::shared_ptr<const Cancellation> cancellation;
};

// One worker's view of a Scan. Calls may come from different threads, but one at a time, and a Reader may be left
// between calls for any length of time: it must never wait for what another Reader does in a later call.
class Reader {
 public:
  virtual ~Reader() = default;
  // Claims the Scan's next morsel. Their numbers run from 0 without a gap, in the order of the rows.
  // Nothing only at the true end of the data; a lost source throws.
  [[nodiscard]] virtual std::optional<uint64_t> next_morsel() = 0;
  // Moves to the morsel's next rows and says how many they are: at most kBatchRows, or 0 at its end.
  [[nodiscard]] virtual size_t next_rows() = 0;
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
};

// Thread-safe, and unchanging: a source that has changed is opened as a new Table.
class Table {
 public:
  virtual ~Table() = default;
  // The same, in any process, for the same definition on an unchanged source. Empty where that cannot be told.
  std::string identity;
  [[nodiscard]] virtual const TableFacts& describe() const = 0;
  // Up to kBatchRows rows from all over the table, with every column, for estimates. A bad value is NULL here.
  [[nodiscard]] virtual const Batch& sample() const = 0;
  [[nodiscard]] virtual Support support(const Filter& /*filter*/) const { return Support::kNone; }
  // The Table outlives the Scan, and the Scan its Readers.
  [[nodiscard]] virtual std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const = 0;
};

}  // namespace tenon::connectors
