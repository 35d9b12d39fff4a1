#include "formats/parquet/writer.h"

#include <utility>

#include "cache/record.h"
#include "cache/type_record.h"
#include "core/in_parallel.h"
#include "core/memory.h"
#include "core/names.h"
#include "formats/parquet/index_writer.h"
#include "formats/parquet/shredding.h"
#include "formats/parquet/thrift.h"
#include "vector/printed.h"

namespace tenon::connectors::parquet {
namespace {

using Element = ThriftWriter::Element;
constexpr int kInList = ThriftWriter::kElement;

Compression parse_compression(const Options& options) {
  const std::string given = find_option(options, "compression").value_or("snappy");
  const std::string word = ascii_lower(given);
  if (word == "snappy") return Compression::kSnappy;
  if (word == "zstd") return Compression::kZstd;
  if (word == "gzip") return Compression::kGzip;
  if (word == "none" || word == "uncompressed") return Compression::kNone;
  throw bad_option("compression", given, "snappy, zstd, gzip or none");
}

// For older readers.
std::optional<int> converted_type(const Annotation& note) {
  switch (note.kind) {
    case Logical::kString: return 0;
    case Logical::kList: return 3;
    case Logical::kDecimal: return 5;
    case Logical::kDate: return 6;
    case Logical::kTime: return 8;
    case Logical::kTimestamp: return 10;
    case Logical::kInteger: return 16;
    default: return std::nullopt;
  }
}

void write_element(ThriftWriter& out, const SchemaElement& element) {
  const Annotation& note = element.annotation;
  if (element.physical) out.int32(1, static_cast<int>(*element.physical));
  if (element.physical == Physical::kFixedBytes) out.int32(2, element.length);
  out.int32(3, static_cast<int>(element.repetition));
  out.binary(4, element.name);
  if (element.children > 0) out.int32(5, element.children);
  if (const std::optional<int> older = converted_type(note)) out.int32(6, *older);
  const auto write_scale_and_precision = [&](int first_id) {
    if (note.kind != Logical::kDecimal) return;
    out.int32(first_id, note.scale);
    out.int32(first_id + 1, note.precision);
  };
  write_scale_and_precision(7);
  const auto write_particulars = [&] {
    write_scale_and_precision(1);
    if (note.kind == Logical::kInteger) {
      out.int8(1, note.bits);
      out.boolean(2, note.is_signed);
    } else if (note.kind == Logical::kTime || note.kind == Logical::kTimestamp) {
      out.boolean(1, note.is_utc);
      out.structure(2, [&] { out.structure(static_cast<int>(note.unit)); });
    }
  };
  if (note.kind != Logical::kNone)
    out.structure(10, [&] { out.structure(static_cast<int>(note.kind), write_particulars); });
}

struct LeafPath {
  Physical physical;
  std::vector<std::string> names;
};

// Takes one field, with all below it, from the start of `rest`.
void add_leaf_paths(std::span<const SchemaElement>& rest, std::vector<std::string> names,
                    std::vector<LeafPath>& paths) {
  const SchemaElement& element = rest[0];
  rest = rest.subspan(1);
  names.push_back(element.name);
  for (uint32_t i = 0; i < element.children; ++i) add_leaf_paths(rest, names, paths);
  if (element.physical) paths.push_back({*element.physical, std::move(names)});
}

void write_chunk(ThriftWriter& out, const LeafPath& leaf, const ColumnChunk& chunk) {
  out.int64(2, 0);
  out.structure(3, [&] {
    out.int32(1, static_cast<int>(leaf.physical));
    constexpr std::array kEncodings{Encoding::kPlain, Encoding::kRle, Encoding::kDictionary};
    out.list(2, Element::kInt32, chunk.dictionary_bytes > 0 ? 3 : 2,
             [&](size_t i) { out.int32(kInList, static_cast<int>(kEncodings[i])); });
    out.list(3, Element::kBinary, leaf.names.size(), [&](size_t i) { out.binary(kInList, leaf.names[i]); });
    out.int32(4, static_cast<int>(chunk.compression));
    out.int64(5, chunk.values);
    out.int64(6, chunk.unpacked_bytes);
    out.int64(7, chunk.packed_bytes);
    out.int64(9, chunk.offset + chunk.dictionary_bytes);
    if (chunk.dictionary_bytes > 0) out.int64(11, chunk.offset);
    out.structure(12, [&] {
      out.int64(3, *chunk.nulls);
      if (chunk.distinct) out.int64(4, *chunk.distinct);
      if (!chunk.least || !chunk.greatest) return;
      out.binary(5, *chunk.greatest);
      out.binary(6, *chunk.least);
    });
    if (chunk.dictionary_bytes == 0) return;
    const std::array<std::tuple<PageKind, Encoding, uint64_t>, 3> counts{
        {{PageKind::kDictionary, Encoding::kPlain, 1},
         {PageKind::kData, Encoding::kDictionary, *chunk.numbered_pages},
         {PageKind::kData, Encoding::kPlain, chunk.plain_pages}}};
    out.list(13, Element::kStruct, chunk.plain_pages > 0 ? 3 : 2, [&](size_t i) {
      out.structure(kInList, [&] {
        out.int32(1, static_cast<int>(std::get<PageKind>(counts[i])));
        out.int32(2, static_cast<int>(std::get<Encoding>(counts[i])));
        out.int32(3, std::get<uint64_t>(counts[i]));
      });
    });
  });
  for (const auto& [id, extent] : {std::pair(4, chunk.page_places), {6, chunk.page_bounds}}) {
    if (extent.bytes == 0) continue;
    out.int64(id, extent.offset);
    out.int32(id + 1, extent.bytes);
  }
}

class ParquetWriter final : public Writer {
 public:
  explicit ParquetWriter(const WriterSetup& setup)
      : file_(setup.file),
        columns_(setup.columns),
        compression_(parse_compression(setup.options)),
        has_index_(setup.is_for_others),
        memory_(*std::make_shared<MemoryAccount>("the Parquet writer")) {
    check_option_names(setup.options, {"format", "compression"}, "a Parquet target");
    for (const Column& column : columns_) {
      if (!column.type.is_basic() || column.type.id == TypeId::kInterval)
        footer_.declared_types += cache::make_record({column.name, cache::record_of_type(column.type)});
    }
    if (std::ranges::all_of(columns_, [](const Column& column) { return column.type.children().empty(); }))
      settle_schema();
    file_.append(kMagic);
  }

  void write(const Batch& batch) override {
    if (!footer_.schema.empty()) return add(batch);
    first_bytes_ += first_batches_.emplace_back(batch.compacted()).byte_size();
    first_rows_ += batch.size;
    if (fills_group(first_rows_, first_bytes_)) settle_schema();
  }

  void finish() override {
    if (footer_.schema.empty()) settle_schema();
    encode(true);
    index_.append_to(file_, footer_.groups);
    const std::string footer = encoded_footer();
    const auto size = static_cast<uint32_t>(footer.size());
    file_.append(footer);
    file_.append({reinterpret_cast<const char*>(&size), sizeof(size)});
    file_.append(kMagic);
  }

 private:
  static bool fills_group(uint64_t rows, size_t bytes) {
    constexpr size_t kGroupRows = 60 * kBatchRows;
    return rows >= kGroupRows || bytes >= std::min(MemoryBudget::limit() / 32, 128 * kMegabyte);
  }

  // An array's type does not tell its dimensions, so the first rows must. What is no list is written as text.
  void settle_schema() {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto has_lists = [i](const Batch& batch) { return holds_only_lists(batch.columns[i]); };
      if (!std::ranges::all_of(first_batches_, has_lists)) as_text_.push_back(i);
      add_schema_elements(std::ranges::count(as_text_, i) > 0 ? Column{columns_[i].name, TypeId::kText} : columns_[i],
                          footer_.schema);
    }
    for (std::span<const SchemaElement> rest = footer_.schema; !rest.empty();) {
      first_leaves_.push_back(leaves_.size());
      add_leaf_paths(rest, {}, leaves_);
    }
    chunks_.assign(leaves_.size(), ChunkWriter(compression_, has_index_));
    for (Batch& batch : std::exchange(first_batches_, {})) add(std::move(batch));
  }

  // A few batches wait, so that it pays to share their columns out among threads.
  void add(Batch batch) {
    constexpr size_t kMostWaiting = 20;
    constexpr size_t kLimitForEach = 64 * kMegabyte;
    rows_ += batch.size;
    waiting_bytes_ += batch.byte_size();
    waiting_.push_back(std::move(batch));
    const bool is_full = fills_group(rows_, held_bytes_ + waiting_bytes_);
    if (is_full || waiting_.size() >= std::min(kMostWaiting, MemoryBudget::limit() / kLimitForEach)) encode(is_full);
  }

  void encode(bool ends_group) {
    constexpr size_t kBytesForThread = 256 * kKilobyte;
    if (rows_ == 0) return;
    std::vector<ChunkWriter::Finished> finished(chunks_.size());
    std::atomic<size_t> next_column = 0;
    run_in_parallel(std::min(columns_.size(), waiting_bytes_ / kBytesForThread), [&] {
      for (size_t column = 0; (column = next_column++) < columns_.size();) {
        const bool is_text = std::ranges::count(as_text_, column) > 0;
        for (const Batch& batch : waiting_) {
          add_to_leaves(is_text ? printed(batch.columns[column]) : batch.columns[column],
                        std::span(chunks_).subspan(first_leaves_[column]));
        }
        const size_t end = column + 1 < columns_.size() ? first_leaves_[column + 1] : chunks_.size();
        for (size_t leaf = first_leaves_[column]; leaf < end && ends_group; ++leaf)
          finished[leaf] = std::exchange(chunks_[leaf], ChunkWriter(compression_, has_index_)).finish();
      }
    });
    waiting_.clear();
    waiting_bytes_ = held_bytes_ = 0;
    for (const ChunkWriter& chunk : chunks_) held_bytes_ += chunk.held_bytes();
    memory_.resize(2 * held_bytes_);  // strings grow by doubling
    if (!ends_group) return;
    RowGroup& group = footer_.groups.emplace_back(RowGroup{std::exchange(rows_, 0)});
    for (ChunkWriter::Finished& each : finished) {
      each.chunk.offset = file_.size();
      file_.append(each.bytes);
      group.chunks.push_back(each.chunk);
    }
    index_.add_group(footer_.groups.size() - 1, finished);
  }

  void write_group(ThriftWriter& out, const RowGroup& group) const {
    uint64_t bytes = 0;
    out.list(1, Element::kStruct, group.chunks.size(), [&](size_t i) {
      out.structure(kInList, [&] { write_chunk(out, leaves_[i], group.chunks[i]); });
      bytes += group.chunks[i].unpacked_bytes;
    });
    out.int64(2, bytes);
    out.int64(3, group.rows);
  }

  [[nodiscard]] std::string encoded_footer() const {
    const std::vector<SchemaElement>& columns = footer_.schema;
    ThriftWriter out;
    out.int32(1, 1);
    out.list(2, Element::kStruct, columns.size() + 1, [&](size_t i) {
      out.structure(kInList, [&] {
        if (i > 0) return write_element(out, columns[i - 1]);
        out.binary(4, "schema");
        out.int32(5, columns_.size());
      });
    });
    uint64_t rows = 0;
    for (const RowGroup& group : footer_.groups) rows += group.rows;
    out.int64(3, rows);
    out.list(4, Element::kStruct, footer_.groups.size(),
             [&](size_t i) { out.structure(kInList, [&] { write_group(out, footer_.groups[i]); }); });
    const auto write_types = [&] {
      out.binary(1, std::string(kTypesKey));
      out.binary(2, footer_.declared_types);
    };
    if (!footer_.declared_types.empty())
      out.list(5, Element::kStruct, 1, [&](size_t) { out.structure(kInList, write_types); });
    out.binary(6, "tenon version " TENON_VERSION);
    // Each column's bounds are in its type's own order.
    out.list(7, Element::kStruct, leaves_.size(), [&](size_t) { out.structure(kInList, [&] { out.structure(1); }); });
    return out.finish();
  }

  OutputFile& file_;
  std::vector<Column> columns_;
  Compression compression_;
  bool has_index_;
  IndexWriter index_;
  Reservation memory_;
  Footer footer_;                     // without the schema's root
  std::vector<Batch> first_batches_;  // until the schema is settled
  uint64_t first_rows_ = 0;
  size_t first_bytes_ = 0;
  std::vector<size_t> as_text_;
  std::vector<LeafPath> leaves_;
  std::vector<ChunkWriter> chunks_;
  std::vector<size_t> first_leaves_;  // of each column
  std::vector<Batch> waiting_;
  size_t waiting_bytes_ = 0;
  size_t held_bytes_ = 0;
  uint64_t rows_ = 0;  // of the open group
};

}  // namespace

std::unique_ptr<Writer> make_writer(const WriterSetup& setup) { return std::make_unique<ParquetWriter>(setup); }

}  // namespace tenon::connectors::parquet
