#pragma once

#include "formats/file_table.h"
#include "formats/text/chunk.h"

namespace tenon::connectors::text {

// Only `fields` will be read. The file and the layout outlive the chunk.
using MakeChunk =
    std::function<std::unique_ptr<Chunk>(const File&, const Layout&, std::span<const uint32_t> fields, MemoryAccount&)>;

// What a format knows of a field from having read all of it.
struct FieldSurvey {
  std::vector<Witness> witnesses;    // the first value of each kind
  bool is_complete = false;          // they show all that the other values would
  uint64_t last_value = UINT64_MAX;  // no record from this offset on has one
  bool is_unused = false;            // so it makes no column
};

// A file of records whose values' types are to be inferred, as its format has opened it.
struct RecordFile {
  FileName name;
  FileStamp stamp;
  Layout layout;
  MakeChunk make_chunk;
  bool is_grid = true;                // people keep totals and notes among its rows
  std::optional<char> delimiter;      // which says something of the decimal mark
  std::vector<FieldSurvey> surveyed;  // by field, or none at all
  // Set where only its head has been surveyed.
  std::function<std::shared_ptr<const FileTable>()> open_surveyed;

  // Throws if it has changed.
  [[nodiscard]] std::unique_ptr<File> open(size_t look_back = File::kUsualLookBack) const {
    auto file = std::make_unique<File>(name, look_back);
    file->check_unchanged_since(stamp);
    return file;
  }
  [[nodiscard]] std::unique_ptr<Chunk> chunk_of_all_fields(const File& file, MemoryAccount& memory) const {
    std::vector<uint32_t> fields(layout.width());
    for (uint32_t field = 0; field < fields.size(); ++field) fields[field] = field;
    return make_chunk(file, layout, fields, memory);
  }
};

}  // namespace tenon::connectors::text
