#include "storage/compaction.h"

namespace tenon::storage {
namespace {

using Segments = std::span<const Segment>;

// The last segments that are each no more than twice as large as those after it, if there are enough. A row is then
// written again only a logarithmic number of times.
Segments small_tail(Segments all, uint64_t most_rows, uint64_t most_bytes) {
  constexpr size_t kFewestMerged = 8;
  size_t count = 0;
  for (uint64_t rows = 0, bytes = 0; count < all.size(); ++count) {
    const Segment& segment = all[all.size() - 1 - count];
    const bool is_alike = count < kFewestMerged - 1 || segment.part->rows() <= 2 * rows;
    rows += segment.part->rows();
    bytes += segment.part->bytes();
    if (!is_alike || rows > most_rows || bytes > most_bytes) break;
  }
  return all.last(count >= kFewestMerged ? count : 0);
}

Compaction compaction_of(Segments segments, bool wants_files) {
  return {{segments.begin(), segments.end()}, wants_files};
}

}  // namespace

std::optional<Compaction> choose_compaction(const TableRows& rows, CompactionScope scope) {
  constexpr uint64_t kMostMergedHeldRows = 32 * kBatchRows;
  constexpr uint64_t kMostMergedBytes = 64 * kMegabyte;
  constexpr uint64_t kFewestReclaimedRows = 64;
  constexpr size_t kMostCommittedHeld = 32;
  std::vector<Segment> all;
  std::ranges::copy_if(rows.segments, std::back_inserter(all), [&](const Segment& segment) {
    return segment.is_own() == scope.is_own && segment.live_rows > 0;
  });
  std::vector<Segment> held;
  std::vector<Segment> small_files;
  uint64_t held_bytes = 0;
  for (const Segment& segment : all) {
    const uint64_t deleted = segment.part->rows() - segment.live_rows;
    if (scope.is_thorough ? deleted > 0 : deleted >= std::max(segment.part->rows() / 3, kFewestReclaimedRows))
      return compaction_of({&segment, 1}, segment.part->file().has_value());
    if (!segment.part->file()) {
      held_bytes += held.emplace_back(segment).part->bytes();
    } else if (segment.part->rows() < rows_of_full_part() / 2 && segment.part->bytes() < kMostMergedBytes / 2) {
      small_files.push_back(segment);
    }
  }
  if (scope.has_files && !held.empty() && (scope.is_thorough || held_bytes > kMostInlineBytes))
    return compaction_of(held, true);
  if (const Segments files = small_tail(small_files, 4 * rows_of_full_part(), 4 * kMostMergedBytes); !files.empty())
    return compaction_of(files, true);
  // Commits join most of them at no cost, but not those between which a segment has gone.
  const Segments tail = scope.is_own || held.size() > kMostCommittedHeld
                            ? small_tail(held, kMostMergedHeldRows, kMostMergedBytes)
                            : Segments();
  return tail.empty() ? std::nullopt : std::optional(compaction_of(tail, false));
}

Parts rewrite(const Compaction& compaction, const Shape& shape, const TableRows& rows, const Home& home) {
  const auto table = std::make_shared<StoredTable>(shape, TableRows{compaction.segments, rows.deleted});
  const connectors::RowSource source = connectors::read_rows(table, connectors::all_columns(*table));
  PartWriter writer(shape, home, compaction.wants_files);
  while (const std::optional<Batch> batch = source()) writer.add(*batch);
  return writer.finish();
}

void replace(TableRows& rows, const Compaction& compaction, const Parts& parts) {
  RowSet gone;
  for (const Segment& segment : compaction.segments) gone = gone.with(RowSet::range(segment.first_row, segment.end()));
  rows.erase(gone);
  rows.append(parts, compaction.segments[0].place);
}

void join_last_segments(TableRows& rows, const std::vector<Column>& columns) {
  size_t count = 0;
  for (RowId end = rows.segments.empty() ? 0 : rows.segments.back().end(); count < rows.segments.size(); ++count) {
    const Segment& segment = rows.segments[rows.segments.size() - 1 - count];
    if (segment.part->file() || segment.end() != std::exchange(end, segment.first_row)) break;
  }
  const Segments tail = small_tail(Segments(rows.segments).last(count), kBatchRows, kMostInlineBytes);
  if (tail.empty()) return;
  Segment joined{tail[0].first_row, tail[0].place};
  std::vector<Batch> batches;
  for (const Segment& segment : tail) {
    const std::shared_ptr<const connectors::Table> table = segment.part->table(columns);
    const connectors::RowSource source = connectors::read_rows(table, connectors::all_columns(*table));
    while (std::optional<Batch> batch = source()) {
      for (size_t i = 0; i < batch->columns.size(); ++i)
        batch->columns[i] = in_type(batch->columns[i], columns[i].type);
      batches.push_back(*std::move(batch));
    }
    joined.live_rows += segment.live_rows;
  }
  const Batch all = Batch::concatenate(batches).compacted();
  joined.part = std::make_shared<Part>(columns, connectors::Chunks{{all, *std::make_shared<MemoryAccount>("a table")}},
                                       all.byte_size());
  rows.segments.resize(rows.segments.size() - tail.size());
  rows.segments.push_back(std::move(joined));
}

}  // namespace tenon::storage
