#include "storage/stored_table.h"

#include "storage/stored_scan.h"

namespace tenon::storage {

using connectors::ColumnSummary;

StoredTable::StoredTable(Shape shape, TableRows rows, bool has_row_ids, std::shared_ptr<const void> pin)
    : shape_(std::move(shape)), rows_(std::move(rows)), pin_(std::move(pin)) {
  std::erase_if(rows_.segments, [](const Segment& segment) { return segment.live_rows == 0; });
  facts_ = {.columns = shape_.columns,
            .estimated_rows = static_cast<double>(rows_.live_rows()),
            .primary_key = shape_.primary_key,
            .has_exact_rows = true};
  if (has_row_ids) facts_.columns.push_back({"row id", TypeId::kBigint, false});
}

bool StoredTable::has_files() const {
  return std::ranges::any_of(rows_.segments, [](const Segment& segment) { return segment.part->file().has_value(); });
}

bool StoredTable::is_in_key(size_t column) const {
  return std::ranges::any_of(shape_.unique_keys,
                             [&](const KeyColumns& key) { return std::ranges::count(key, column) > 0; });
}

Vector StoredTable::sample(size_t column) const {
  return sample_.get(column, [&] { return take_sample(column); });
}

// Each of a few evenly spaced places of the table gives its share, from the sample of the segment that it lies in.
Vector StoredTable::take_sample(size_t column) const {
  constexpr uint64_t kMostPlaces = 8;
  const uint64_t all = rows_.live_rows();
  const uint64_t places = all <= kBatchRows ? all : kMostPlaces;
  std::vector<Vector> parts;
  uint64_t rows_before = 0;
  uint64_t places_before = 0;
  for (const Segment& segment : rows_.segments) {
    rows_before += segment.live_rows;
    const uint64_t reached = (2 * rows_before * places + all) / (2 * all);
    const uint64_t share = reached - std::exchange(places_before, reached);
    if (share == 0) continue;
    const Vector own =
        shape_.columns.empty() ? Vector() : segment.part->table(shape_.columns)->sample(is_row_id(column) ? 0 : column);
    const size_t count = std::min<uint64_t>(own.size(), share * kBatchRows / places);
    if (count == 0) continue;
    Selection rows(count);
    for (size_t i = 0; i < count; ++i) rows[i] = i * own.size() / count;
    if (is_row_id(column)) {
      std::ranges::transform(rows, parts.emplace_back(TypeId::kBigint, count).mutable_data<RowId>(),
                             [&](uint32_t row) { return segment.first_row + row; });
    } else {
      parts.push_back(in_type(own.take(rows), facts_.columns[column].type));
    }
  }
  return parts.empty() ? Vector() : Vector::concatenate(facts_.columns[column].type, parts);
}

ColumnSummary StoredTable::summary(size_t column) const {
  if (is_row_id(column) || rows_.segments.empty()) return {};
  const auto of_segment = [&](const Segment& segment) {
    ColumnSummary own = segment.part->summary(shape_.columns, column);
    own.is_exact &= segment.live_rows == segment.part->rows();
    if (own.nulls) *own.nulls *= static_cast<double>(segment.live_rows) / static_cast<double>(segment.part->rows());
    return own;
  };
  const ColumnSummary first = of_segment(rows_.segments[0]);
  ColumnSummary all = first;
  for (const Segment& segment : std::span(rows_.segments).subspan(1)) all = combined(all, of_segment(segment));
  // The first segment is large as a rule, and the later ones may be a few changed rows from anywhere.
  all.is_clustered = first.is_clustered;
  all.text_bytes = first.text_bytes;
  return all;
}

connectors::DistinctBounds StoredTable::distinct_values(size_t column) const {
  const double rows = std::max(facts_.estimated_rows, 1.0);
  if (is_row_id(column) ||
      (!shape_.columns[column].nullable && std::ranges::count(shape_.unique_keys, KeyColumns{column}) > 0))
    return {rows, rows};
  if (!has_files()) return {};
  connectors::DistinctBounds bounds{.most = 0};
  for (const Segment& segment : rows_.segments) {
    const connectors::DistinctBounds own = segment.part->table(shape_.columns)->distinct_values(column);
    bounds = {std::max(bounds.least, own.least),
              bounds.most + std::min(own.most, static_cast<double>(segment.live_rows))};
  }
  return narrowed(bounds, summary(column), rows);
}

connectors::Support StoredTable::support(const connectors::Filter& filter) const {
  return is_row_id(filter.column) || facts_.estimated_rows <= kBatchRows ? connectors::Support::kNone
                                                                         : connectors::Support::kLoose;
}

bool StoredTable::can_skip_by(size_t column) const {
  return !is_row_id(column) && facts_.estimated_rows > kFewestIndexedRows &&
         (is_in_key(column) || summary(column).is_clustered);
}

std::unique_ptr<connectors::Scan> StoredTable::scan(const connectors::ScanRequest& request,
                                                    MemoryAccount& memory) const {
  return make_stored_scan(*this, request, memory);
}

bool may_pass(const ColumnSummary& summary, const connectors::Filter& filter) {
  if (!summary.least || !summary.greatest) return true;
  return connectors::ValueRange{summary.least, summary.greatest, summary.nulls != 0.0, true,
                                summary.least->type().is_float()}
      .may_pass(filter);
}

}  // namespace tenon::storage
