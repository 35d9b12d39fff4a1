#include "formats/parquet/metadata.h"

#include <cstring>

#include "core/memory.h"
#include "formats/parquet/thrift.h"
#include "io/compression.h"

namespace tenon::connectors::parquet {
namespace {

uint64_t read_count(ThriftReader& in, int64_t most = INT64_MAX / 2) {
  const int64_t value = in.integer();
  require(value >= 0 && value <= most, "its metadata has a number out of range");
  return value;
}

uint32_t read_size(ThriftReader& in) { return read_count(in, INT32_MAX); }

template <typename Enum>
Enum read_enum(ThriftReader& in, Enum last, std::string_view what) {
  const uint64_t value = read_count(in);
  if (value > static_cast<uint64_t>(last)) throw not_supported(fmt::format("the {} number {}", what, value));
  return static_cast<Enum>(value);
}

Encoding read_encoding(ThriftReader& in) { return read_enum(in, Encoding::kByteStreams, "encoding"); }

Annotation from_converted_type(int64_t type) {
  using enum Logical;
  constexpr std::array kKinds{kString, kMap, kMap, kList, kEnum, kDecimal, kDate, kTime, kTime, kTimestamp, kTimestamp};
  if (type >= 0 && type <= 10)
    return {.kind = kKinds[type], .unit = type % 2 == 1 ? TimeUnit::kMillis : TimeUnit::kMicros};
  if (type >= 11 && type <= 18) return {.kind = kInteger, .bits = 8 << ((type - 11) % 4), .is_signed = type >= 15};
  return {.kind = type == 19 ? kJson : type == 21 ? kInterval : kNone};
}

Annotation read_logical_type(ThriftReader& in) {
  Annotation result;
  in.fields([&](int kind) {
    if (kind < 0 || kind > static_cast<int>(Logical::kVariant)) return;
    result.kind = static_cast<Logical>(kind);
    const bool is_moment = result.kind == Logical::kTime || result.kind == Logical::kTimestamp;
    in.fields([&](int id) {
      if (result.kind == Logical::kDecimal && id <= 2) (id == 1 ? result.scale : result.precision) = in.integer();
      if (result.kind == Logical::kInteger && id == 1) result.bits = in.integer();
      if (result.kind == Logical::kInteger && id == 2) result.is_signed = in.boolean();
      if (is_moment && id == 1) result.is_utc = in.boolean();
      if (!is_moment || id != 2) return;
      in.fields([&](int unit) {
        require(unit >= 1 && unit <= 3, "a time has an unknown unit");
        result.unit = static_cast<TimeUnit>(unit);
      });
    });
  });
  return result;
}

SchemaElement read_schema_element(ThriftReader& in) {
  SchemaElement element;
  Annotation older;
  int64_t scale = 0;
  int64_t precision = 0;
  in.fields([&](int id) {
    if (id == 1) element.physical = read_enum(in, Physical::kFixedBytes, "type");
    if (id == 2) element.length = std::clamp<int64_t>(in.integer(), 0, INT32_MAX);
    if (id == 3) element.repetition = read_enum(in, Repetition::kRepeated, "repetition");
    if (id == 4) element.name = in.binary();
    if (id == 5) element.children = read_size(in);
    if (id == 6) older = from_converted_type(in.integer());
    if (id == 7) scale = in.integer();
    if (id == 8) precision = in.integer();
    if (id == 9) element.id = in.integer();
    if (id == 10) element.annotation = read_logical_type(in);
  });
  older.scale = scale;
  older.precision = precision;
  if (element.annotation.kind == Logical::kNone) element.annotation = older;
  return element;
}

void read_statistics(ThriftReader& in, ColumnChunk& chunk) {
  constexpr size_t kLongestBound = 256;
  std::array<std::optional<std::string>, 7> bounds;
  in.fields([&](int id) {
    if (id == 1 || id == 2 || id == 5 || id == 6) bounds[id] = in.binary();
    if (const int64_t nulls = id == 3 ? in.integer() : -1; nulls >= 0) chunk.nulls = nulls;
    if (const int64_t distinct = id == 4 ? in.integer() : 0; distinct > 0) chunk.distinct = distinct;
    if (id == 7 || id == 8) chunk.has_loose_bounds |= !in.boolean();
  });
  chunk.has_signed_bounds = !bounds[5] || !bounds[6];
  chunk.greatest = std::move(bounds[chunk.has_signed_bounds ? 1 : 5]);
  chunk.least = std::move(bounds[chunk.has_signed_bounds ? 2 : 6]);
  for (std::optional<std::string>* bound : {&chunk.least, &chunk.greatest}) {
    if (*bound && (*bound)->size() > kLongestBound) bound->reset();
  }
}

// From one of the format's PageEncodingStats.
void count_numbered_pages(ThriftReader& in, ColumnChunk& chunk) {
  std::array<int64_t, 3> fields{};
  in.fields([&](int id) {
    if (id >= 1 && id <= 3) fields[id - 1] = in.integer();
  });
  const auto [kind, encoding, count] = fields;
  const bool is_numbered =
      kind != static_cast<int>(PageKind::kDictionary) &&
      (encoding == static_cast<int>(Encoding::kDictionary) || encoding == static_cast<int>(Encoding::kPlainDictionary));
  chunk.numbered_pages = chunk.numbered_pages.value_or(0) + (is_numbered ? count : 0);
}

ColumnChunk read_column_chunk(ThriftReader& in) {
  ColumnChunk chunk;
  int64_t dictionary_offset = 0;
  in.fields([&](int part) {
    if (part == 1 && !in.binary().empty()) throw not_supported("a column that lies in another file");
    if (part == 8) throw not_supported("encryption");
    if (part == 4 || part == 6) (part == 4 ? chunk.page_places : chunk.page_bounds).offset = in.integer();
    if (part == 5 || part == 7) (part == 5 ? chunk.page_places : chunk.page_bounds).bytes = in.integer();
    if (part != 3) return;
    in.fields([&](int id) {
      if (id == 4) chunk.compression = read_enum(in, Compression::kLz4, "codec");
      if (id == 5) chunk.values = read_count(in);
      if (id == 6) chunk.unpacked_bytes = read_count(in);
      if (id == 7) chunk.packed_bytes = std::max<int64_t>(in.integer(), 0);
      if (id == 9) chunk.offset = read_count(in);
      if (id == 11) dictionary_offset = in.integer();
      if (id == 12) read_statistics(in, chunk);
      if (id == 13) in.list([&] { count_numbered_pages(in, chunk); });
      if (id == 14) chunk.bloom_offset = in.integer();
    });
  });
  // Some writers give 0 for no dictionary.
  if (dictionary_offset > 0 && (chunk.offset == 0 || static_cast<uint64_t>(dictionary_offset) < chunk.offset)) {
    chunk.dictionary_bytes = chunk.offset - std::min<uint64_t>(chunk.offset, dictionary_offset);
    chunk.offset = dictionary_offset;
  }
  require(chunk.offset > 0 || chunk.values == 0, "a column has no pages");
  return chunk;
}

RowGroup read_row_group(ThriftReader& in, Reservation& memory) {
  RowGroup group;
  const auto read_chunk = [&] {
    memory.resize(memory.size() + sizeof(ColumnChunk));
    group.chunks.push_back(read_column_chunk(in));
  };
  const auto read_sorting = [&] {
    require(group.sorting.size() <= group.chunks.size(), "a row group is sorted by more columns than it has");
    SortingColumn& column = group.sorting.emplace_back();
    in.fields([&](int id) {
      if (id == 1) column.leaf = read_size(in);
      if (id == 2) column.descending = in.boolean();
    });
  };
  in.fields([&](int id) {
    if (id == 1) in.list(read_chunk);
    if (id == 3) group.rows = read_count(in);
    if (id == 4) in.list(read_sorting);
  });
  return group;
}

void read_page_part(ThriftReader& in, int part, PageHeader& page) {
  in.fields([&](int id) {
    if (id == 1) page.values = read_size(in);
    if (id == (part == 8 ? 4 : 2)) page.encoding = read_encoding(in);
    if (part == 5 && id == 3) page.definition_encoding = read_encoding(in);
    if (part == 5 && id == 4) page.repetition_encoding = read_encoding(in);
    if (part == 8 && id == 5) page.definition_bytes = read_size(in);
    if (part == 8 && id == 6) page.repetition_bytes = read_size(in);
    if (part == 8 && id == 7) page.is_packed = in.boolean();
  });
}

}  // namespace

Footer read_footer(const File& file) {
  constexpr size_t kTailBytes = 8;
  constexpr size_t kLargestFooter = 64 * kMegabyte;
  constexpr size_t kMostElements = 65'536;
  const std::string tail =
      file.size() >= kTailBytes + kMagic.size() ? file.read_text(file.size() - kTailBytes, kTailBytes) : "";
  if (tail.ends_with("PARE")) throw not_supported("encryption");
  require(tail.ends_with(kMagic), "it is not Parquet, or is cut short");
  uint32_t size = 0;
  std::memcpy(&size, tail.data(), sizeof(size));
  require(size <= file.size() - kTailBytes, "its footer is longer than the file");
  if (size > kLargestFooter)
    throw Error(SqlState::kProgramLimitExceeded, "its footer is longer than {} MB", kLargestFooter / kMegabyte);

  Reservation memory(*std::make_shared<MemoryAccount>("the footer"), size);
  const std::string bytes = file.read_text(file.size() - kTailBytes - size, size);
  ThriftReader in(bytes);
  Footer footer;
  const auto read_element = [&] {
    if (footer.schema.size() == kMostElements)
      throw Error(SqlState::kTooManyColumns, "it has more than {} fields", kMostElements);
    footer.schema.push_back(read_schema_element(in));
  };
  const auto read_group = [&] {
    if (RowGroup group = read_row_group(in, memory); group.rows > 0) footer.groups.push_back(std::move(group));
  };
  const auto read_pair = [&] {
    std::array<std::string, 2> pair;
    in.fields([&](int id) {
      if (id == 1 || id == 2) pair[id - 1] = in.binary();
    });
    if (pair[0] == kTypesKey) footer.declared_types = std::move(pair[1]);
  };
  in.fields([&](int id) {
    if (id == 5) in.list(read_pair);
    if (id == 2) in.list(read_element);
    if (id == 4) in.list(read_group);
  });
  return footer;
}

namespace {

std::string read_index_part(const File& file, Extent part) {
  require(part.offset < file.size() && part.bytes <= std::min<uint64_t>(file.size() - part.offset, INT32_MAX - 1),
          "a page index lies past its end");
  return file.read_text(part.offset, part.bytes);
}

}  // namespace

std::vector<IndexedPage> read_page_places(const File& file, const ColumnChunk& chunk) {
  std::vector<IndexedPage> pages;
  if (chunk.page_places.bytes == 0) return pages;
  const std::string place_bytes = read_index_part(file, chunk.page_places);
  ThriftReader places(place_bytes);
  const auto read_place = [&] {
    IndexedPage& page = pages.emplace_back();
    places.fields([&](int id) {
      if (id == 1) page.offset = read_count(places);
      if (id == 2) page.bytes = read_size(places);
      if (id == 3) page.first_row = read_count(places);
    });
    require(pages.size() == 1 ? page.first_row == 0 : page.first_row >= pages[pages.size() - 2].first_row,
            "a page index is out of order");
  };
  places.fields([&](int id) {
    if (id == 1) places.list(read_place);
  });
  return pages;
}

std::vector<IndexedPage> read_page_index(const File& file, const ColumnChunk& chunk) {
  if (chunk.page_bounds.bytes == 0 || chunk.page_places.bytes == 0) return {};
  std::vector<IndexedPage> pages = read_page_places(file, chunk);
  const std::string bound_bytes = read_index_part(file, chunk.page_bounds);
  ThriftReader bounds(bound_bytes);
  size_t lists = 0;
  bounds.fields([&](int id) {
    if (id < 1 || id == 4 || id > 5) return;
    size_t count = 0;
    bounds.list([&] {
      require(count < pages.size(), "the parts of a page index disagree");
      IndexedPage& page = pages[count++];
      if (id == 1) page.is_all_null = bounds.boolean();
      if (id == 2 || id == 3) (id == 2 ? page.least : page.greatest) = bounds.binary();
      if (const int64_t nulls = id == 5 ? bounds.integer() : -1; nulls >= 0) page.nulls = nulls;
    });
    lists += id <= 3 && count == pages.size() ? 1 : 0;
  });
  require(lists == 3, "the parts of a page index disagree");
  return pages;
}

Extent find_bloom_bits(const File& file, const ColumnChunk& chunk) {
  constexpr size_t kLongestHeader = 256;
  if (chunk.bloom_offset == 0 || chunk.bloom_offset >= file.size()) return {};
  const std::string header = file.read_text(chunk.bloom_offset, kLongestHeader);
  ThriftReader in(header);
  uint32_t bytes = 0;
  int known_choices = 0;  // of blocks, of xxHash and of no compression
  in.fields([&](int id) {
    if (id == 1) bytes = read_size(in);
    if (id >= 2 && id <= 4) in.fields([&](int choice) { known_choices += choice == 1 ? 1 : 0; });
  });
  const uint64_t offset = chunk.bloom_offset + in.bytes_read();
  require(bytes <= file.size() - offset, "a Bloom filter lies past its end");
  return {offset, known_choices == 3 ? bytes : 0};
}

uint32_t PageHeader::own_checksum() const {
  const std::array<uint32_t, 8> fields{static_cast<uint32_t>(kind),
                                       packed_bytes,
                                       unpacked_bytes,
                                       crc.value_or(0),
                                       values,
                                       static_cast<uint32_t>(encoding),
                                       static_cast<uint32_t>(definition_encoding),
                                       static_cast<uint32_t>(repetition_encoding)};
  return crc32_of({reinterpret_cast<const char*>(fields.data()), sizeof(fields)});
}

PageHeader read_page_header(const File& file, uint64_t offset) {
  constexpr size_t kLongestHeader = 16 * kMegabyte;
  require(offset < file.size(), "a page lies past its end");
  // Its length is not written, and statistics can make it long.
  for (size_t guess = 256;; guess *= 16) {
    const std::string bytes = file.read_text(offset, guess);
    try {
      ThriftReader in(bytes);
      PageHeader page;
      std::optional<uint32_t> own_checksum;
      in.fields([&](int id) {
        if (id == PageHeader::kOwnChecksumField) own_checksum = static_cast<uint32_t>(in.integer());
        if (id == 1) page.kind = read_enum(in, PageKind::kDataV2, "page type");
        if (id == 2) page.unpacked_bytes = read_size(in);
        if (id == 3) page.packed_bytes = read_size(in);
        if (id == 4) page.crc = static_cast<uint32_t>(in.integer());
        if (id == 5 || id == 7 || id == 8) read_page_part(in, id, page);
      });
      require(!own_checksum || own_checksum == page.own_checksum(), "a page's header does not match its checksum");
      page.header_bytes = in.bytes_read();
      return page;
    } catch (const Error&) {
      if (bytes.size() < guess || guess >= kLongestHeader) throw;
    }
  }
}

}  // namespace tenon::connectors::parquet
