#pragma once

#include "formats/writer.h"
#include "storage/stored_table.h"

namespace tenon::storage {

// Where a table's new rows go.
struct Home {
  std::string table;  // its name, which its files start with
  std::shared_ptr<cache::Shelf> shelf;
  std::function<std::shared_ptr<Draft>()> draft;  // null for a table without files
};

// Up to so many bytes of a table's rows lie in the catalog itself.
inline constexpr size_t kMostInlineBytes = 128 * kKilobyte;
// An index is sorted in memory, so a small memory_limit makes small parts.
[[nodiscard]] uint64_t rows_of_full_part();

// Makes parts of rows, each with the indexes of its unique keys.
class PartWriter {
 public:
  // With `wants_files`, even a few rows make one.
  PartWriter(Shape shape, Home home, bool wants_files = false);

  void add(const Batch& rows);
  [[nodiscard]] Parts finish();

 private:
  void write(const Batch& rows);
  void open_file();
  void end_part();

  Shape shape_;
  Home home_;
  bool wants_files_;
  cache::ChunkMaker chunks_;
  uint64_t rows_ = 0;  // of the open part
  uint64_t bytes_ = 0;
  std::shared_ptr<Draft> draft_;
  std::string file_name_;
  std::optional<OutputFile> file_;
  std::unique_ptr<connectors::Writer> writer_;
  std::vector<bool> are_lists_;  // by column; nothing before the file's first batch
  Parts parts_;
};

}  // namespace tenon::storage
