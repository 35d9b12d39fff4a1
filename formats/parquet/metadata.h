// What Tenon uses of a Parquet file's footer and page headers. The numbers are those of the format's parquet.thrift.
#pragma once

#include "core/error.h"
#include "io/input_file.h"

namespace tenon::connectors::parquet {

inline constexpr std::string_view kMagic = "PAR1";

// Among the footer's keys. Its value is a record of the name and the type of each column that the schema cannot tell.
inline constexpr std::string_view kTypesKey = "tenon.types";

// The caller adds the file's name.
[[noreturn, gnu::noinline]] inline void throw_damaged(const char* fault) {
  throw Error(SqlState::kDataCorrupted, "{}", fault);
}

inline void require(bool holds, const char* fault) {
  if (!holds) throw_damaged(fault);
}

enum class Physical : uint8_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kBytes, kFixedBytes };
enum class Repetition : uint8_t { kRequired, kOptional, kRepeated };
enum class Compression : uint8_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kHadoopLz4, kZstd, kLz4 };
enum class PageKind : uint8_t { kData, kIndex, kDictionary, kDataV2 };

enum class Encoding : uint8_t {
  kPlain,
  kPlainDictionary = 2,
  kRle,
  kBitPacked,
  kDelta,
  kDeltaLengths,
  kDeltaPrefixes,
  kDictionary,
  kByteStreams,
};

// The fields of the union LogicalType. An older ConvertedType is read into the same.
enum class Logical : uint8_t {
  kNone,
  kString,
  kMap,
  kList,
  kEnum,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kInterval,
  kInteger,
  kAlwaysNull,
  kJson,
  kBson,
  kUuid,
  kFloat16,
  kVariant,
};
enum class TimeUnit : uint8_t { kMillis = 1, kMicros, kNanos };

struct Annotation {
  Logical kind = Logical::kNone;
  int64_t precision = 0;
  int64_t scale = 0;
  TimeUnit unit = TimeUnit::kMicros;
  bool is_utc = true;
  int64_t bits = 0;
  bool is_signed = true;
};

struct SchemaElement {
  std::string name;
  std::optional<Physical> physical;  // nothing for a group
  uint32_t length = 0;               // of kFixedBytes
  Repetition repetition = Repetition::kRequired;
  uint32_t children = 0;
  Annotation annotation;
  std::optional<int64_t> id;  // by which a table knows it under any name
};

struct Extent {
  uint64_t offset = 0;
  uint32_t bytes = 0;  // 0 for a part that the file lacks
};

struct ColumnChunk {
  Compression compression = Compression::kNone;
  uint64_t values = 0;
  uint64_t offset = 0;  // of its first page
  uint64_t dictionary_bytes = 0;
  std::optional<uint64_t> numbered_pages;  // which need the dictionary
  uint64_t plain_pages = 0;                // only for the writer
  uint64_t packed_bytes = 0;
  uint64_t unpacked_bytes = 0;
  std::optional<uint64_t> nulls;
  std::optional<std::string> least;
  std::optional<std::string> greatest;
  bool has_signed_bounds = false;  // from before the format said how each type sorts
  bool has_loose_bounds = false;
  std::optional<uint64_t> distinct;
  Extent page_bounds;  // the format's ColumnIndex
  Extent page_places;  // and its OffsetIndex
  uint64_t bloom_offset = 0;
};

struct SortingColumn {
  size_t leaf = 0;
  bool descending = false;

  bool operator==(const SortingColumn&) const = default;
};

struct RowGroup {
  uint64_t rows = 0;
  std::vector<ColumnChunk> chunks;  // one for each leaf
  std::vector<SortingColumn> sorting;
  uint64_t first_row = 0;
};

struct Footer {
  std::vector<SchemaElement> schema;  // a tree, parents first
  std::vector<RowGroup> groups;       // none is empty
  std::string declared_types;         // the value of kTypesKey
};

struct PageHeader {
  PageKind kind = PageKind::kData;
  uint32_t header_bytes = 0;
  uint32_t packed_bytes = 0;
  uint32_t unpacked_bytes = 0;
  std::optional<uint32_t> crc;
  uint32_t values = 0;
  Encoding encoding = Encoding::kPlain;
  // Of version 1.
  Encoding definition_encoding = Encoding::kRle;
  Encoding repetition_encoding = Encoding::kRle;
  // Of version 2.
  uint32_t definition_bytes = 0;
  uint32_t repetition_bytes = 0;
  bool is_packed = true;

  // The format's checksum leaves the header out. Tenon puts this in a field of its own, which other readers pass over.
  static constexpr int kOwnChecksumField = 100;
  [[nodiscard]] uint32_t own_checksum() const;
};

// What the page index says of one page.
struct IndexedPage {
  uint64_t offset = 0;
  uint64_t bytes = 0;  // with its header
  uint64_t first_row = 0;
  bool is_all_null = false;
  std::optional<uint64_t> nulls;
  std::string least;
  std::string greatest;
};

// These two give none where the chunk has no index. The first leaves out the bounds.
[[nodiscard]] std::vector<IndexedPage> read_page_places(const File& file, const ColumnChunk& chunk);
[[nodiscard]] std::vector<IndexedPage> read_page_index(const File& file, const ColumnChunk& chunk);
// The bits of the chunk's Bloom filter. None where it has none of the one kind that the format has defined.
[[nodiscard]] Extent find_bloom_bits(const File& file, const ColumnChunk& chunk);
[[nodiscard]] Footer read_footer(const File& file);
[[nodiscard]] PageHeader read_page_header(const File& file, uint64_t offset);

}  // namespace tenon::connectors::parquet
