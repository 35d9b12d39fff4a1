#pragma once

#include "connectors/table.h"

namespace tenon::connectors {

// The table of one file, which can be united with others. Its Scans know their number of morsels.
class FileTable : public Table {
 public:
  // Whether no value has been seen in the column, so that any type would do.
  [[nodiscard]] virtual bool is_untyped(size_t /*column*/) const { return false; }
  // The same file with these columns read as text, or in the given type where they are untyped. Null where a cast
  // gives the same.
  [[nodiscard]] virtual std::shared_ptr<const FileTable> retyped(const std::vector<Column>& /*columns*/) const {
    return nullptr;
  }
};

}  // namespace tenon::connectors
