#include "storage/table_rows.h"

namespace tenon::storage {
namespace {

void drop_empty_segments(TableRows& rows, bool committed_too) {
  RowSet gone;
  std::erase_if(rows.segments, [&](const Segment& segment) {
    const bool goes = segment.live_rows == 0 && (committed_too || segment.is_own());
    if (goes) gone = gone.with(RowSet::range(segment.first_row, segment.end()));
    return goes;
  });
  if (!gone.empty()) rows.deleted = rows.deleted.without(gone);
}

void sort_by_place(TableRows& rows) { std::ranges::stable_sort(rows.segments, {}, &Segment::place); }

}  // namespace

uint64_t TableRows::live_rows() const {
  uint64_t count = 0;
  for (const Segment& segment : segments) count += segment.live_rows;
  return count;
}

uint64_t TableRows::bytes() const {
  uint64_t count = 0;
  for (const Segment& segment : segments) count += segment.live_rows > 0 ? segment.part->bytes() : 0;
  return count;
}

bool TableRows::has_all(const RowSet& rows) const {
  if (rows.empty()) return true;
  const RowSet live = rows.without(deleted);
  uint64_t count = 0;
  for (const Segment& segment : segments) count += live.count(segment.first_row, segment.end());
  return count == rows.count();
}

void TableRows::erase(const RowSet& rows) {
  if (rows.empty()) return;
  const RowSet fresh = rows.without(deleted);
  deleted = deleted.with(fresh);
  for (Segment& segment : segments) segment.live_rows -= fresh.count(segment.first_row, segment.end());
  drop_empty_segments(*this, false);
}

void TableRows::erase_all() {
  for (Segment& segment : segments) {
    deleted = deleted.with(RowSet::range(segment.first_row, segment.end()));
    segment.live_rows = 0;
  }
  drop_empty_segments(*this, false);
}

void TableRows::append(const Parts& parts, std::optional<uint64_t> place) {
  for (const std::shared_ptr<const Part>& part : parts) {
    segments.push_back({next_own_row, place.value_or(next_own_row), part, part->rows()});
    next_own_row += part->rows();
  }
  if (place) sort_by_place(*this);
}

TableRows rebased(const TableRows& base, const TableRows& own, const TableRows& newest) {
  TableRows rows = newest;
  for (const Segment& segment : own.segments) {
    if (segment.is_own())
      rows.segments.push_back({segment.first_row, segment.place, segment.part, segment.part->rows()});
  }
  sort_by_place(rows);
  rows.next_own_row = own.next_own_row;
  rows.erase(own.deleted.without(base.deleted));
  return rows;
}

TableRows as_committed(const TableRows& given) {
  TableRows rows = given;
  drop_empty_segments(rows, true);
  RowSet::Builder renumbered;
  for (Segment& segment : rows.segments) {
    if (!segment.is_own()) continue;
    rows.deleted.for_each(segment.first_row, segment.end(),
                          [&](RowId row) { renumbered.insert(row - segment.first_row + rows.next_row); });
    segment.first_row = std::exchange(rows.next_row, rows.next_row + segment.part->rows());
    if (segment.place >= kFirstOwnRow) segment.place = segment.first_row;
  }
  const RowSet::Pages& pages = rows.deleted.pages();
  rows.deleted = RowSet({pages.begin(), pages.lower_bound(kFirstOwnRow / RowSet::kPageRows)}).with(renumbered.finish());
  rows.next_own_row = kFirstOwnRow;
  return rows;
}

}  // namespace tenon::storage
