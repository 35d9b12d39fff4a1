// Keeps a table's segments few and full, so that many small writes leave it as quick to read as one large one.
#pragma once

#include "storage/part_writer.h"

namespace tenon::storage {

// Segments that are best written again as one.
struct Compaction {
  std::vector<Segment> segments;
  bool wants_files = false;
};

struct CompactionScope {
  bool is_own = false;       // a transaction's own segments, or else the committed ones
  bool has_files = false;    // the table's large parts are files
  bool is_thorough = false;  // no deleted row may stay, and no row outside a file
};

// Nothing where the table is tidy.
[[nodiscard]] std::optional<Compaction> choose_compaction(const TableRows& rows, CompactionScope scope);
// The rows that they have left. The second puts those in their place.
[[nodiscard]] Parts rewrite(const Compaction& compaction, const Shape& shape, const TableRows& rows, const Home& home);
void replace(TableRows& rows, const Compaction& compaction, const Parts& parts);

// Joins the small segments at the end of a table that is being committed. Their rows keep their ids, deleted or not, so
// no other writer is in the way.
void join_last_segments(TableRows& rows, const std::vector<Column>& columns);

}  // namespace tenon::storage
