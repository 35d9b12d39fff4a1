#include "formats/parquet/index_writer.h"

#include "formats/parquet/thrift.h"

namespace tenon::connectors::parquet {
namespace {

std::string encoded_page_bounds(std::span<const IndexedPage> pages) {
  using Element = ThriftWriter::Element;
  constexpr int kUnordered = 0;
  ThriftWriter out;
  out.list(1, Element::kBoolean, pages.size(),
           [&](size_t i) { out.boolean(ThriftWriter::kElement, pages[i].is_all_null); });
  out.list(2, Element::kBinary, pages.size(), [&](size_t i) { out.binary(ThriftWriter::kElement, pages[i].least); });
  out.list(3, Element::kBinary, pages.size(), [&](size_t i) { out.binary(ThriftWriter::kElement, pages[i].greatest); });
  out.int32(4, kUnordered);
  out.list(5, Element::kInt64, pages.size(), [&](size_t i) { out.int64(ThriftWriter::kElement, *pages[i].nulls); });
  return out.finish();
}

std::string encoded_page_places(std::span<const IndexedPage> pages, uint64_t chunk_offset) {
  ThriftWriter out;
  out.list(1, ThriftWriter::Element::kStruct, pages.size(), [&](size_t i) {
    out.structure(ThriftWriter::kElement, [&] {
      out.int64(1, chunk_offset + pages[i].offset);
      out.int32(2, pages[i].bytes);
      out.int64(3, pages[i].first_row);
    });
  });
  return out.finish();
}

}  // namespace

void IndexWriter::add_group(size_t group, std::span<const ChunkWriter::Finished> chunks) {
  if (std::ranges::none_of(chunks, &ChunkWriter::Finished::has_useful_bounds)) return;
  for (size_t leaf = 0; leaf < chunks.size(); ++leaf) {
    const ChunkWriter::Finished& each = chunks[leaf];
    if (each.has_useful_bounds) bounds_.push_back({group, leaf, encoded_page_bounds(each.pages)});
    if (!each.pages.empty()) places_.push_back({group, leaf, encoded_page_places(each.pages, each.chunk.offset)});
  }
}

void IndexWriter::append_to(OutputFile& file, std::vector<RowGroup>& groups) const {
  for (const auto& [parts, extent] :
       {std::pair(&bounds_, &ColumnChunk::page_bounds), {&places_, &ColumnChunk::page_places}}) {
    for (const Part& part : *parts) {
      groups[part.group].chunks[part.leaf].*extent = {file.size(), static_cast<uint32_t>(part.bytes.size())};
      file.append(part.bytes);
    }
  }
}

}  // namespace tenon::connectors::parquet
