#pragma once

#include "source/value_range.h"

namespace tenon::connectors::lake {

// What a file's statistics say of its columns, in few bytes, as a table has these for all its files.
class PackedRanges {
 public:
  // Long bounds are loosened.
  void add(size_t field, const ValueRange& range);
  // Any value is possible in a field that was not added.
  [[nodiscard]] ValueRange find(size_t field, const Type& type) const;
  [[nodiscard]] size_t byte_size() const { return bytes_.size(); }
  void shrink() { bytes_.shrink_to_fit(); }

 private:
  std::string bytes_;
};

}  // namespace tenon::connectors::lake
