// A Parquet file read as a table's fields, which may have been renamed, reordered, added or widened since.
#pragma once

#include "connectors/lake/field.h"
#include "io/input_file.h"
#include "source/table.h"

namespace tenon::connectors::lake {

// How one of the table's fields is made from the file's.
struct Mapping {
  const Field* field = nullptr;
  std::optional<size_t> source;  // among the file's fields at that level
  std::string source_name;
  bool is_as_stored = false;
  std::vector<Mapping> parts;  // one for each of the field's own
};

// Its functions take a position among the fields that were wanted. Those outlive it.
class MappedFile {
 public:
  // With `numbers_rows`, a scan gives each morsel without a gap, so that Reader::first_row tells the rows' numbers.
  MappedFile(const FileName& name, std::span<const Field* const> wanted, Matching matching, bool numbers_rows = false);

  [[nodiscard]] const std::shared_ptr<const Table>& table() const { return table_; }
  [[nodiscard]] uint64_t rows() const { return static_cast<uint64_t>(table_->describe().estimated_rows); }
  // The column of table(). Nothing if the file lacks the field.
  [[nodiscard]] std::optional<size_t> column_of(size_t position) const { return mappings_[position].source; }
  // Whether that column needs no converting, so that filters apply to it.
  [[nodiscard]] bool is_as_stored(size_t position) const { return mappings_[position].is_as_stored; }
  [[nodiscard]] Vector converted(size_t position, const Vector& stored) const;

 private:
  std::string shown_;
  std::vector<Mapping> mappings_;
  std::shared_ptr<const Table> table_;
};

}  // namespace tenon::connectors::lake
