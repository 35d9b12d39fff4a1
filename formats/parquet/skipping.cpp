#include "formats/parquet/skipping.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>

#include "formats/parquet/bits.h"
#include "formats/parquet/decoders.h"
#include "formats/parquet/leaf_reader.h"
#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::connectors::parquet {
namespace {

std::optional<Value> bound_of(const Field& field, const std::optional<std::string>& bytes) {
  if (!bytes) return std::nullopt;
  // A long text's bound is cut short, perhaps within a character.
  if (field.type.storage() == Storage::kText) return Value::text(*bytes, field.type);
  try {
    const std::string padded = *bytes + std::string(kPagePadding, '\0');
    const Vector stored = field.physical == Physical::kBytes
                              ? Vector::constant(Value::text(*bytes, TypeId::kBytea), 1)
                              : make_decoder(field, Encoding::kPlain, std::string_view(padded).substr(0, bytes->size()),
                                             nullptr)(1, std::nullopt);
    const Value value = to_logical(field, stored).value(0);
    if (!field.type.is_float() || !std::isnan(cast(value, TypeId::kDouble).get<double>())) return value;
  } catch (const Error&) {
    // The rows decide.
  }
  return std::nullopt;
}

ValueRange range_between(const Field& field, const std::optional<std::string>& least,
                         const std::optional<std::string>& greatest, bool may_have_nulls, bool may_have_values) {
  ValueRange range{bound_of(field, least), bound_of(field, greatest), may_have_nulls, may_have_values,
                   field.type.is_float()};
  // A writer that let NaN into one bound may have spoilt the other.
  if (range.may_have_nan && !(range.least && range.greatest)) range.least = range.greatest = std::nullopt;
  return range;
}

// The bytes that a writer hashes for a value. Nothing where several stored values could read as it.
std::optional<std::string> plain_bytes(const Field& field, const Value& value) {
  const TypeId id = field.type.id;
  if (field.physical == Physical::kBytes && (id == TypeId::kText || id == TypeId::kBytea)) return value.string();
  const bool is_counted =
      field.type.is_integer() || (id == TypeId::kNumeric && field.type.storage() == Storage::kInt64) ||
      (id == TypeId::kDate && value.get<int32_t>() >= kFirstDate && value.get<int32_t>() <= kLastDate);
  if (!is_counted || !field.annotation.is_signed ||
      (field.physical != Physical::kInt32 && field.physical != Physical::kInt64))
    return std::nullopt;
  const int64_t number = field.type.width() == 2   ? value.get<int16_t>()
                         : field.type.width() == 4 ? value.get<int32_t>()
                                                   : value.get<int64_t>();
  return std::string(reinterpret_cast<const char*>(&number), field.physical == Physical::kInt32 ? 4 : 8);
}

// The hash picks a block of eight words, and a bit in each.
bool bloom_may_hold(const File& file, Extent bits, std::string_view bytes) {
  constexpr std::array<uint32_t, 8> kSalts{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                           0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
  std::array<uint32_t, 8> block{};
  if (bits.bytes < sizeof(block)) return true;
  const uint64_t hash = XXH64(bytes.data(), bytes.size(), 0);
  const uint64_t number = (hash >> 32) * (bits.bytes / sizeof(block)) >> 32;
  file.read(bits.offset + number * sizeof(block), {reinterpret_cast<char*>(block.data()), sizeof(block)});
  return std::ranges::equal(block, kSalts, [&](uint32_t word, uint32_t salt) {
    return (word >> (static_cast<uint32_t>(hash) * salt >> 27) & 1) != 0;
  });
}

bool bloom_may_pass(const File& file, const Field& field, const ColumnChunk& chunk, const Filter& filter) {
  if (!asks_bloom_filter(filter)) return true;
  const Extent bits = find_bloom_bits(file, chunk);
  return std::ranges::any_of(filter.operands(), [&](const Value& value) {
    const std::optional<std::string> bytes = plain_bytes(field, value);
    return !bytes || bloom_may_hold(file, bits, *bytes);
  });
}

std::vector<RowRange> passing_pages(const File& file, const Field& field, const RowGroup& group, const Filter& filter) {
  const std::vector<IndexedPage> pages = read_page_index(file, group.chunks[field.first_leaf]);
  if (pages.empty()) return {{0, group.rows}};
  std::vector<RowRange> ranges;
  for (size_t i = 0; i < pages.size(); ++i) {
    const IndexedPage& page = pages[i];
    const ValueRange range = page.is_all_null ? ValueRange{.may_have_values = false}
                                              : range_between(field, page.least, page.greatest, page.nulls != 0U, true);
    if (!range.may_pass(filter)) continue;
    if (ranges.empty() || ranges.back().end < page.first_row) ranges.push_back({page.first_row});
    ranges.back().end = i + 1 < pages.size() ? pages[i + 1].first_row : group.rows;
  }
  return ranges;
}

std::vector<RowRange> rows_in_both(std::span<const RowRange> first, std::span<const RowRange> second) {
  std::vector<RowRange> both;
  while (!first.empty() && !second.empty()) {
    const RowRange shared{std::max(first[0].begin, second[0].begin), std::min(first[0].end, second[0].end)};
    if (shared.begin < shared.end) both.push_back(shared);
    std::span<const RowRange>& ended = first[0].end < second[0].end ? first : second;
    ended = ended.subspan(1);
  }
  return both;
}

}  // namespace

bool sorts_alike(const Field& field) {
  return field.is_flat() && field.physical != Physical::kInt96 && field.type.id != TypeId::kInterval &&
         !field.is_parsed() && field.annotation.kind != Logical::kAlwaysNull;
}

bool asks_bloom_filter(const Filter& filter) {
  constexpr size_t kMostLookUps = 32;
  return (filter.comparison == Comparison::kEqual || filter.comparison == Comparison::kIn) &&
         filter.operands().size() <= kMostLookUps;
}

ValueRange range_of(const Field& field, const RowGroup& group) {
  const ColumnChunk& chunk = group.chunks[field.first_leaf];
  if (chunk.has_signed_bounds && (field.physical >= Physical::kBytes || !field.annotation.is_signed))
    return range_between(field, {}, {}, chunk.nulls != 0U, chunk.nulls != group.rows);
  return range_between(field, chunk.least, chunk.greatest, chunk.nulls != 0U, chunk.nulls != group.rows);
}

std::vector<RowRange> rows_that_may_pass(const File& file, std::span<const Field> fields, const RowGroup& group,
                                         std::span<const Filter> filters) {
  std::vector<RowRange> ranges{{0, group.rows}};
  for (const Filter& filter : filters) {
    const Field& field = fields[filter.column];
    if (ranges.empty() || !bloom_may_pass(file, field, group.chunks[field.first_leaf], filter)) return {};
    ranges = rows_in_both(ranges, passing_pages(file, field, group, filter));
  }
  return ranges;
}

std::vector<RowRange> rows_near_matches(LeafReader& column, std::span<const RowRange> rows, const Filter& filter) {
  constexpr uint64_t kStepRows = 256;
  std::vector<RowRange> near;
  uint64_t row = 0;
  for (const RowRange& range : rows) {
    column.skip(range.begin - row);
    for (row = range.begin; row < range.end;) {
      const Vector values = column.read(std::min(kStepRows, range.end - row), std::nullopt);
      const uint64_t first = std::exchange(row, row + values.size());
      const std::optional<std::pair<Value, Value>> bounds = bounds_of(values);
      if (!bounds || !ValueRange{bounds->first, bounds->second}.may_pass(filter)) continue;
      if (near.empty() || near.back().end < first) near.push_back({first});
      near.back().end = row;
    }
  }
  return near;
}

}  // namespace tenon::connectors::parquet
