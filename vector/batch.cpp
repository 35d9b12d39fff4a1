#include "vector/vector.h"

namespace tenon {
namespace {

template <typename Change>
Batch map_columns(const Batch& batch, size_t size, Change change) {
  Batch result{.size = size};
  result.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) result.columns.push_back(change(column));
  return result;
}

}  // namespace

Batch Batch::from_rows(std::span<const Type> types, std::span<const std::vector<Value>> rows) {
  Batch batch{.size = rows.size()};
  for (size_t column = 0; column < types.size(); ++column) {
    Vector& vector = batch.columns.emplace_back(types[column], rows.size());
    for (size_t row = 0; row < rows.size(); ++row) vector.set(row, rows[row][column]);
  }
  return batch;
}

Batch Batch::concatenate(std::span<const Batch> parts) {
  Batch batch;
  for (const Batch& part : parts) batch.size += part.size;
  std::vector<Vector> pieces(parts.size());
  for (size_t column = 0; column < parts[0].columns.size(); ++column) {
    for (size_t i = 0; i < parts.size(); ++i) pieces[i] = parts[i].columns[column];
    batch.columns.push_back(Vector::concatenate(pieces[0].type(), pieces));
  }
  return batch;
}

Batch Batch::take(Rows rows) const {
  return map_columns(*this, rows.size(), [&](const Vector& column) { return column.take(rows); });
}

Batch Batch::pick(Rows rows) const {
  std::vector<Vector::Picked> shared;
  return map_columns(*this, rows.size(), [&](const Vector& column) { return column.pick(rows, shared); });
}

Batch Batch::slice(size_t offset, size_t count) const {
  return map_columns(*this, count, [&](const Vector& column) { return column.slice(offset, count); });
}

Batch Batch::slice_within(size_t offset, size_t most_bytes) const {
  Batch part = slice(offset, size - offset);
  while (part.size > 1 && part.byte_size() > most_bytes) part = part.slice(0, part.size / 2);
  return part;
}

Batch Batch::select(std::span<const size_t> positions) const {
  Batch result{.size = size};
  result.columns.reserve(positions.size());
  for (const size_t position : positions) result.columns.push_back(columns[position]);
  return result;
}

Batch Batch::compacted() const {
  return map_columns(*this, size, [](const Vector& column) { return column.compacted(); });
}

size_t Batch::byte_size() const {
  size_t bytes = 0;
  for (const Vector& column : columns) bytes += column.byte_size();
  return bytes;
}

}  // namespace tenon
