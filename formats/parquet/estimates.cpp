#include "formats/parquet/estimates.h"

#include <cmath>

#include "formats/parquet/skipping.h"
#include "vector/hash.h"

namespace tenon::connectors::parquet {
namespace {

// A sample costs at most an eighth of a scan, unless the file is small.
std::vector<const RowGroup*> sampled_groups(const Contents& contents) {
  const std::vector<RowGroup>& all = contents.groups;
  constexpr size_t kMostGroups = 8;
  constexpr uint64_t kRowsOfSmallFile = 64 * kBatchRows;
  if (all.empty()) return {};
  if (contents.name.is_remote()) return {&all[all.size() / 2]};
  const size_t affordable = std::max<uint64_t>(all.size() / kMostGroups, kRowsOfSmallFile / all[0].rows);
  std::vector<const RowGroup*> groups(std::clamp<size_t>(affordable, 1, std::min(kMostGroups, all.size())));
  for (size_t i = 0; i < groups.size(); ++i) groups[i] = &all[(2 * i + 1) * (all.size() - 1) / (2 * groups.size())];
  if (groups.size() == all.size())
    std::ranges::transform(all, groups.begin(), [](const RowGroup& each) { return &each; });
  return groups;
}

// One of the group's first `reach` rows from each of `count` equal stretches. Its place there varies, or a column that
// repeats in a short cycle would show only some of its values.
Vector read_spaced(const Contents& contents, const RowGroup& group, size_t column, size_t count, uint64_t reach) {
  const auto row_of = [&](uint64_t stretch) {
    const uint64_t start = stretch * reach / count;
    return start +
           ((stretch * 0x9e3779b97f4a7c15 >> 32) * (stretch + 7) >> 8) % ((stretch + 1) * reach / count - start);
  };
  const Type type = contents.fields[column].whole_type();
  const auto memory = std::make_shared<MemoryAccount>("the sample");
  std::vector<Vector> parts;
  try {
    const std::unique_ptr<Scan> scan = make_sampling_scan(contents, group, column, *memory);
    const std::unique_ptr<Reader> reader = scan->make_reader();
    TENON_CHECK(reader->next_morsel().has_value());
    for (uint64_t first = 0, taken = 0; taken < count;) {
      const size_t size = reader->next_rows();
      Selection rows;
      for (; taken < count && row_of(taken) < first + size; ++taken) rows.push_back(row_of(taken) - first);
      if (!rows.empty()) parts.push_back(reader->column(0, rows).compacted());
      first += size;
    }
  } catch (const Error&) {
    // A statement that reads those rows reports it.
    return Vector::all_null(type, count);
  }
  return Vector::concatenate(type, parts);
}

// How many of its first rows a group is sampled from. It is the same for all its columns.
uint64_t sampled_reach(const Contents& contents, const RowGroup& group) {
  constexpr double kMostBytesOfColumn = 8 * kMegabyte;
  const auto widest = std::ranges::max_element(group.chunks, {}, &ColumnChunk::unpacked_bytes);
  const double affordable = kMostBytesOfColumn / static_cast<double>(widest->unpacked_bytes + 1);
  return static_cast<uint64_t>(std::clamp(std::min(affordable, 1.0) * static_cast<double>(group.rows), 1.0,
                                          (contents.name.is_remote() ? 8.0 : 64.0) * kBatchRows));
}

// The share of rows whose value is not that of the row before.
double share_of_changes(const Contents& contents, const RowGroup& group, size_t column) {
  const size_t count = std::min<uint64_t>(sampled_reach(contents, group), kBatchRows);
  const Vector values = read_spaced(contents, group, column, count, count);
  std::vector<uint64_t> hashes(values.size());
  hash_rows({&values, 1}, hashes.size(), hashes.data());
  return static_cast<double>(std::ranges::unique(hashes).begin() - hashes.begin()) / static_cast<double>(values.size());
}

}  // namespace

ColumnSummary summary_of(const Contents& contents, size_t column) {
  const Field& field = contents.fields[column];
  if (!sorts_alike(field) || contents.groups.empty()) return {};
  const bool is_text = field.type.storage() == Storage::kText;
  const auto of_group = [&](const RowGroup& group) {
    const ColumnChunk& chunk = group.chunks[field.first_leaf];
    const ValueRange range = range_of(field, group);
    // A text's bound may be cut short, and a float's leaves NaN out.
    const bool has_exact_bounds =
        range.least && range.greatest && !chunk.has_loose_bounds && !is_text && !field.type.is_float();
    ColumnSummary own{.nulls = chunk.nulls, .is_exact = chunk.nulls && (has_exact_bounds || !range.may_have_values)};
    if (range.may_have_values) std::tie(own.least, own.greatest) = std::pair(range.least, range.greatest);
    return own;
  };
  ColumnSummary all = of_group(contents.groups[0]);
  const double listed_bytes = is_text && all.least && all.greatest
                                  ? static_cast<double>(all.least->string().size() + all.greatest->string().size()) / 2
                                  : 0;
  for (const RowGroup& group : std::span(contents.groups).subspan(1)) all = combined(all, of_group(group));
  all.is_clustered = contents.groups.size() > 1 &&
                     combined(of_group(contents.groups.front()), of_group(contents.groups.back())).is_clustered;
  // Texts that are in a dictionary take little room, and their bounds tell more.
  const ColumnChunk& first = contents.groups[0].chunks[field.first_leaf];
  if (is_text)
    all.text_bytes =
        std::max(listed_bytes, static_cast<double>(first.unpacked_bytes) / static_cast<double>(first.values) - 4);
  return all;
}

DistinctBounds distinct_bounds_of(const Contents& contents, size_t column) {
  const Field& field = contents.fields[column];
  if (!field.is_flat() || contents.groups.empty()) return {};
  DistinctBounds bounds{.most = 0};
  double rows = 0;
  for (const RowGroup& group : contents.groups) {
    const std::optional<uint64_t> distinct = group.chunks[field.first_leaf].distinct;
    bounds.least = std::max(bounds.least, static_cast<double>(distinct.value_or(0)));
    bounds.most += static_cast<double>(distinct.value_or(group.rows));
    rows += static_cast<double>(group.rows);
  }
  const ColumnSummary summary = summary_of(contents, column);
  if (bounds.most == rows && !fills_range(summary, rows))
    bounds.most *= share_of_changes(contents, *sampled_groups(contents)[0], column);
  return narrowed(bounds, summary, rows);
}

void fetch_samples(const Contents& contents, std::span<const size_t> columns, bool is_one_of_many) {
  // Enough for the usual dictionary and first page.
  constexpr uint64_t kHeadBytes = 1280 * kKilobyte;
  constexpr uint64_t kSmallPageBytes = 128 * kKilobyte;
  constexpr uint64_t kHeaderSlack = 256;
  std::vector<ByteRange> ranges;
  for (const RowGroup* group : sampled_groups(contents)) {
    for (const size_t column : columns) {
      const ColumnChunk& chunk = group->chunks[contents.fields[column].first_leaf];
      const uint64_t pages = chunk.packed_bytes - std::min(chunk.packed_bytes, chunk.dictionary_bytes);
      // Writers that make an index keep their pages small.
      const uint64_t head =
          chunk.page_places.bytes == 0
              ? kHeadBytes
              : chunk.dictionary_bytes + pages / group->rows * sampled_reach(contents, *group) + kSmallPageBytes;
      ranges.push_back({chunk.offset, std::min({chunk.packed_bytes + kHeaderSlack, head,
                                                MemoryBudget::limit() / 16 / columns.size()})});
    }
  }
  const File file(contents.name);
  file.fetch_to_cache(ranges);
  // If they are small, the rest of the columns follows, since the scan will want it.
  ranges.clear();
  uint64_t bytes = 0;
  for (const RowGroup& group : contents.groups) {
    for (const size_t column : columns) {
      const ColumnChunk& chunk = group.chunks[contents.fields[column].first_leaf];
      bytes +=
          ranges.emplace_back(ByteRange{chunk.offset, std::min(chunk.packed_bytes, file.size()) + kHeaderSlack}).bytes;
    }
  }
  if (!is_one_of_many && bytes <= std::min(MemoryBudget::limit() / 64, 16 * kMegabyte))
    file.fetch_to_cache(std::move(ranges));
}

Vector sample_of(const Contents& contents, size_t column) {
  const std::vector<const RowGroup*> groups = sampled_groups(contents);
  std::vector<Vector> parts;
  for (const RowGroup* group : groups) {
    const uint64_t reach = sampled_reach(contents, *group);
    const size_t count = std::min<uint64_t>(reach, kBatchRows / groups.size());
    parts.push_back(read_spaced(contents, *group, column, count, reach));
  }
  return parts.empty() ? Vector() : Vector::concatenate(parts[0].type(), parts).compacted();
}

}  // namespace tenon::connectors::parquet
