// In a file, the index part holds each column's NULL flags and values, with a text's length for its value.
// The data part holds the bytes of the texts.
#include "cache/stored_batch.h"

#include <string>

namespace tenon::cache {

size_t StoredBatch::bytes_for(const Batch& batch) {
  constexpr size_t kColumnOverhead = 128;
  return batch.byte_size() + (batch.columns.size() + 1) * kColumnOverhead;
}

StoredBatch::StoredBatch(Batch batch, MemoryAccount& memory) : size_(batch.size) {
  Reservation reservation(memory, bytes_for(batch));
  resident_ = std::make_shared<Resident>(Resident{std::move(batch), std::move(reservation)});
}

StoredBatch::StoredBatch(const Batch& batch, BlockWriter& writer) : size_(batch.size) {
  std::string index;
  std::string data;
  const auto put = [&](const void* bytes, size_t size) { index.append(static_cast<const char*>(bytes), size); };
  for (const Vector& column : batch.columns) {
    const Type& type = column.type();
    types_.push_back(type);
    index += static_cast<char>(column.nulls() != nullptr);
    if (column.nulls() != nullptr) put(column.nulls(), size_);
    if (type.storage() != Storage::kText) {
      put(column.data<char>(), size_ * type.width());
      continue;
    }
    for (const Text& text : std::span(column.data<Text>(), size_)) {
      const uint32_t length = text.size();
      put(&length, sizeof(length));
      data += text.view();
    }
  }
  block_ = writer.write(index, data, size_);
}

Batch StoredBatch::load() const {
  if (resident_) return resident_->batch;
  std::string index(block_.index_size(), '\0');
  const auto data = std::make_shared<std::string>(block_.data_size() + Text::kInlineSize, '\0');
  block_.read(index.data(), data->data());
  const char* next = index.data();
  const char* next_text = data->data();
  const auto take = [&](void* to, size_t bytes) {
    std::memcpy(to, next, bytes);
    next += bytes;
  };
  Batch batch{.size = size_};
  for (const Type& type : types_) {
    Vector& column = batch.columns.emplace_back(type, size_);
    if (*next++ != 0) take(column.mutable_nulls(), size_);
    if (type.storage() != Storage::kText) {
      take(column.mutable_data<char>(), size_ * type.width());
      continue;
    }
    column.keep_alive(data);
    for (Text& text : std::span(column.mutable_data<Text>(), size_)) {
      uint32_t length = 0;
      take(&length, sizeof(length));
      text = Text::from_padded(next_text, length);
      next_text += length;
    }
  }
  return batch;
}

}  // namespace tenon::cache
