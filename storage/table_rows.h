// The rows of one table at one moment. A change makes a new one, which shares all that it can with the old.
#pragma once

#include "storage/part.h"
#include "storage/row_set.h"

namespace tenon::storage {

// A transaction numbers the rows that it adds from here. Its commit gives them their lasting ids, so that several can
// add rows at once. A temporary table's rows keep these.
inline constexpr RowId kFirstOwnRow = RowId{1} << 62;

struct Segment {
  RowId first_row = 0;
  uint64_t place = 0;  // in the table's order; a segment that replaces others takes theirs
  std::shared_ptr<const Part> part;
  uint64_t live_rows = 0;

  [[nodiscard]] RowId end() const { return first_row + part->rows(); }
  [[nodiscard]] bool is_own() const { return first_row >= kFirstOwnRow; }
};

using Parts = std::vector<std::shared_ptr<const Part>>;

struct TableRows {
  std::vector<Segment> segments;  // by place
  RowSet deleted;
  RowId next_row = 0;
  RowId next_own_row = kFirstOwnRow;

  [[nodiscard]] uint64_t live_rows() const;
  [[nodiscard]] uint64_t bytes() const;
  // Whether all of those rows are there, and none is deleted.
  [[nodiscard]] bool has_all(const RowSet& rows) const;

  // A committed segment stays until the commit, even with no row left, so that the deletion can be told from the rest.
  void erase(const RowSet& rows);
  void erase_all();
  // They go last, unless there is a `place` for them.
  void append(const Parts& parts, std::optional<uint64_t> place = std::nullopt);
};

// What `own` has done to `base`, done to `newest` instead. Locks have kept others from the rows that it has deleted.
[[nodiscard]] TableRows rebased(const TableRows& base, const TableRows& own, const TableRows& newest);
// With lasting ids for its own rows, and without the segments that have no row left.
[[nodiscard]] TableRows as_committed(const TableRows& rows);

}  // namespace tenon::storage
