// A sheet is XML within a zip file, which can only be read from its start. So it is parsed once, into a scratch file of
// rows whose cells keep their kinds, and scans read that in parallel.
#pragma once

#include "formats/text/record_file.h"
#include "io/scratch_file.h"

namespace tenon::connectors::xlsx {

// A row as it is being put together.
class SpooledRow {
 public:
  // Their columns ascend.
  void add(size_t column, text::CellKind kind, std::string_view text);
  void clear() { bytes_.clear(), has_value_ = false; }
  [[nodiscard]] bool has_value() const { return has_value_; }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  bool has_value_ = false;  // that is not blank
};

struct SpooledCell {
  size_t column;
  text::CellKind kind;
  std::string_view text;
};
// Removes the first from a row's bytes.
[[nodiscard]] SpooledCell take_cell(std::string_view& cells);

// What is known of a spool once it is written.
struct SpoolIndex {
  std::vector<uint64_t> marks;        // the offsets of some rows, ascending
  std::vector<uint64_t> last_values;  // by column: the offset of the last row with a value there, plus 1
  bool has_uncomputed_zeros = false;
};

class SpoolWriter {
 public:
  SpoolWriter(const FileName& workbook, const Caller& caller, bool keeps_empty_rows)
      : file_(std::make_shared<ScratchFile>(workbook, caller)), keeps_empty_rows_(keeps_empty_rows) {}

  // Their numbers ascend.
  void add(uint32_t number, const SpooledRow& row);
  [[nodiscard]] text::RecordFile finish(bool has_uncomputed_zeros);
  // In place of that: gives the rows that were added.
  void read_back(const std::function<void(uint32_t number, std::string_view cells)>& visit);

 private:
  void append(uint32_t number, std::string_view cells);

  std::shared_ptr<ScratchFile> file_;
  bool keeps_empty_rows_;
  SpoolIndex index_;
  uint64_t size_ = 0;
  uint32_t last_number_ = 0;
};

// The kind of a formula's 0, which is a value only if something has computed the formulas.
inline constexpr auto kComputedZero = static_cast<text::CellKind>(0x20);

}  // namespace tenon::connectors::xlsx
