#include "storage/row_frames.h"

#include "cache/file.h"
#include "core/memory_pool.h"
#include "wire/column_batch.h"

namespace tenon::storage {
namespace {

// The column-batch format has only the basic types, so any other goes as one that has the same storage.
Type carrier_of(const Type& type) {
  for (const TypeId basic : {TypeId::kBytea, TypeId::kInteger, TypeId::kBigint, TypeId::kUuid}) {
    if (!type.is_basic() && Type(basic).storage() == type.storage()) return basic;
  }
  return type;
}

}  // namespace

void append_frames(std::string& out, Batch rows) {
  if (rows.size > 1 && rows.byte_size() > kMegabyte) {
    append_frames(out, rows.slice(0, rows.size / 2));
    return append_frames(out, rows.slice(rows.size / 2, rows.size - rows.size / 2));
  }
  for (Vector& column : rows.columns) column = column.flattened().retyped(carrier_of(column.type()));
  std::string message;
  {
    wire::Writer writer(message, '\0');
    wire::write_column_batch(writer, rows);
  }
  const std::string_view body = std::string_view(message).substr(sizeof(uint32_t));
  append_stored(out, FrameHead{body.size(), cache::checksum(body)});
  out += body;
}

std::optional<Batch> read_frame(const FrameHead& head, std::string_view body, std::span<const Column> columns) {
  if (body.size() != head.size || cache::checksum(body) != head.checksum) return std::nullopt;
  Batch rows = wire::read_column_batch(wire::Reader(body));
  if (rows.columns.size() != columns.size()) return std::nullopt;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (rows.columns[i].type().storage() != columns[i].type.storage()) return std::nullopt;
    rows.columns[i] = rows.columns[i].retyped(columns[i].type);
  }
  return rows;
}

}  // namespace tenon::storage
