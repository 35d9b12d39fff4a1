// Checks unique keys by the parts' indexes. Only rows whose hashes are equal are read.
#pragma once

#include "storage/stored_table.h"

namespace tenon::storage {

struct RepeatedKey {
  std::vector<Value> values;
  bool is_among_new_rows = false;  // both rows that have it are
};

// A key that one of the rows from `first_new` on shares with any other.
[[nodiscard]] std::optional<RepeatedKey> find_repeated_key(const Shape& shape, const TableRows& rows, const Key& key,
                                                           RowId first_new, cache::Shelf& shelf);
[[nodiscard]] std::vector<KeyEntry> key_entries(const Shape& shape, const Part& part, const Key& key,
                                                cache::Shelf& shelf);

}  // namespace tenon::storage
