#include "engine/write/seen_keys.h"

#include "vector/sort_key.h"

namespace tenon::engine {

Selection SeenKeys::rows_with_new_keys(const std::vector<Batch>& keys) {
  const size_t row_count = keys.at(0).size;
  seen_.resize(keys.size());
  std::vector<Vector> encoded;
  for (const Batch& parts : keys) {
    Vector& bytes =
        encoded.emplace_back(make_sort_keys(parts.columns, std::vector<Direction>(parts.columns.size()), row_count));
    for (const Vector& part : parts.columns) bytes = bytes.with_nulls_of(part);
  }
  Selection kept;
  for (uint32_t row = 0; row < row_count; ++row) {
    bool is_new = true;
    for (size_t i = 0; i < encoded.size(); ++i)
      is_new &= encoded[i].is_null(row) || !seen_[i].contains(std::string(encoded[i].stored(row)));
    for (size_t i = 0; i < encoded.size() && is_new; ++i) {
      if (!encoded[i].is_null(row)) seen_[i].emplace(encoded[i].stored(row));
    }
    if (is_new) kept.push_back(row);
  }
  return kept;
}

}  // namespace tenon::engine
