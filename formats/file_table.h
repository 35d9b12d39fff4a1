#pragma once

#include "source/table.h"

namespace tenon::connectors {

// The table of one file, which can be united with others. Its Scans answer has_morsel.
class FileTable : public Table {
 public:
  // The same file with these columns read as text, or in the given type where they are untyped. Null where a cast
  // gives the same.
  [[nodiscard]] virtual std::shared_ptr<const FileTable> retyped(const std::vector<Column>& /*columns*/) const {
    return nullptr;
  }
};

}  // namespace tenon::connectors
