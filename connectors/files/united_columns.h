// The columns of several files, united by name.
#pragma once

#include "connectors/files/members.h"

namespace tenon::connectors::files {

class UnitedColumns {
 public:
  // What the files show of one column.
  struct Tally {
    size_t files = 0;
    size_t deciding_file = 0;  // the one to ask why it has its type
    bool can_skip = false;
    bool has_value = false;
    ColumnTraits traits;
    bool has_other_than_numbers = false;
    double ordered_rows = 0;  // in files where it is a number or a time
    double text_rows = 0;
  };

  // Each in the order of the files, and all files before any folder.
  void add_file(size_t file, const FileTable& table);
  void add_folders(const Partition& partition);

  // A column with no value is text.
  [[nodiscard]] std::vector<Column> columns() const;
  [[nodiscard]] const Tally& tally(size_t column) const { return tallies_[column]; }
  [[nodiscard]] ColumnTraits traits(size_t column) const;

 private:
  std::vector<Column> columns_;
  std::vector<Tally> tallies_;
};

}  // namespace tenon::connectors::files
