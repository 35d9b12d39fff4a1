#include "wire/column_batch.h"

#include <bit>

namespace tenon::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays travel as they lie in memory");

constexpr char kVersion = 1;

[[noreturn]] void refuse(std::string_view fault) {
  throw Error(SqlState::kProtocolViolation, "a column batch has {}", fault);
}

void write_texts(Writer& message, const Vector& column, size_t rows) {
  const Text* texts = column.data<Text>();
  char* sizes = message.extend(rows * sizeof(uint32_t));
  size_t total = 0;
  for (size_t row = 0; row < rows; ++row) {
    const uint32_t size = column.is_null(row) ? 0 : texts[row].size();
    std::memcpy(sizes + row * sizeof(size), &size, sizeof(size));
    total += size;
  }
  char* next = message.extend(total);
  for (size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) continue;
    std::memcpy(next, texts[row].data(), texts[row].size());
    next += texts[row].size();
  }
}

Vector read_texts(Reader& body, const Type& type, size_t rows) {
  const char* sizes = body.bytes(rows * sizeof(uint32_t)).data();
  const auto size_of = [&](size_t row) {
    uint32_t size = 0;
    std::memcpy(&size, sizes + row * sizeof(size), sizeof(size));
    return size;
  };
  size_t total = 0;
  for (size_t row = 0; row < rows; ++row) total += size_of(row);
  const std::string_view bytes = body.bytes(total);

  Vector column(type, rows);
  char* next = column.allocate_text(total + Text::kInlineSize);
  std::memcpy(next, bytes.data(), total);
  std::memset(next + total, 0, Text::kInlineSize);
  Text* texts = column.mutable_data<Text>();
  for (size_t row = 0; row < rows; ++row) {
    texts[row] = Text::from_padded(next, size_of(row));
    next += size_of(row);
  }
  return column;
}

Vector read_fixed(Reader& body, const Type& type, size_t rows) {
  const std::string_view bytes = body.bytes(rows * type.width());
  Vector column(type, rows);
  std::memcpy(column.mutable_data<char>(), bytes.data(), bytes.size());
  return column;
}

Type read_type(Reader& body) {
  Type type(static_cast<TypeId>(body.byte()));
  type.precision = body.byte();
  type.scale = body.byte();
  type.length = body.int32();
  if (type.id > TypeId::kUuid || type.precision > Type::kMaxPrecision || type.scale > type.precision) {
    refuse("an unknown type");
  }
  return type;
}

}  // namespace

void write_column_batch(Writer& message, const Batch& batch) {
  message.byte(kVersion).int32(batch.size).int16(batch.columns.size());
  for (const Vector& column : batch.columns) {
    const Type& type = column.type();
    message.byte(static_cast<char>(type.id)).byte(static_cast<char>(type.precision));
    message.byte(static_cast<char>(type.scale)).int32(type.length).byte(column.nulls() != nullptr ? 1 : 0);
    if (column.nulls() != nullptr) message.bytes({reinterpret_cast<const char*>(column.nulls()), batch.size});
    if (type.storage() == Storage::kText) {
      write_texts(message, column, batch.size);
    } else {
      message.bytes({column.data<char>(), batch.size * type.width()});
    }
  }
}

Batch read_column_batch(Reader body) {
  if (body.byte() != kVersion) refuse("an unknown version");
  Batch batch{.size = static_cast<uint32_t>(body.int32())};
  batch.columns.resize(body.int16());
  for (Vector& column : batch.columns) {
    const Type type = read_type(body);
    const std::string_view nulls = body.bytes(body.byte() != 0 ? batch.size : 0);
    column = type.storage() == Storage::kText ? read_texts(body, type, batch.size) : read_fixed(body, type, batch.size);
    if (!nulls.empty()) std::memcpy(column.mutable_nulls(), nulls.data(), nulls.size());
  }
  body.expect_end();
  return batch;
}

}  // namespace tenon::wire
