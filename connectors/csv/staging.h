// JSON, workbooks and fixed-width text are copied into CSV and read as that, so that all infer their types, spell
// their values and reject their rows alike.
//
// The first field of each record is its line or row in the original. A record that could not be read has two more, the
// fault and the original text, and then too many fields.
#pragma once

#include <functional>

#include "connectors/csv/layout.h"
#include "connectors/files/scratch_file.h"

namespace tenon::connectors::csv {

struct Staged {
  FileName name;
  Layout layout;
};

class Stager {
 public:
  // `unit` is "line" or "row".
  Stager(const FileName& original, std::string_view unit, std::vector<std::string> names, const Caller& caller);

  // These two fill one record. A column that is not set is NULL.
  void set(size_t column, std::string_view text);
  void end_record(uint64_t number);
  // Takes the place of the record that is being filled.
  void add_fault(uint64_t number, std::string_view fault, std::string_view original);
  [[nodiscard]] Staged finish();

 private:
  std::shared_ptr<ScratchFile> file_;
  std::string_view unit_;
  std::vector<std::string> names_;
  std::vector<std::string> cells_;
  std::string record_;
};

struct GridCell {
  size_t column;
  std::string text;
};
using GridVisitor = std::function<void(uint64_t row, std::span<const GridCell> cells)>;

// For cells in rows and columns, among which the header must be found. `read` gives each row that has a value, in
// order, and is called twice. Columns with neither a name nor a value are left out.
[[nodiscard]] Staged stage_grid(const FileName& original, std::string_view unit,
                                const std::function<void(const GridVisitor&)>& read, const CsvOptions& options,
                                const Caller& caller);

}  // namespace tenon::connectors::csv
