#include "cache/batch_cache.h"

#include <string>

namespace tenon::cache {
namespace {

constexpr size_t kColumnOverhead = 128;

// The index part holds each column's NULL flags and values; the data part holds the bytes of long texts.
Extent write_batch(const Batch& batch, CacheFiles& files) {
  std::string index;
  std::string data;
  for (const Vector& column : batch.columns) {
    index += column.nulls() != nullptr ? '\1' : '\0';
    if (column.nulls() != nullptr) index.append(reinterpret_cast<const char*>(column.nulls()), batch.size);
    index.append(column.data<char>(), batch.size * column.type().width());
    if (column.type().storage() != Storage::kText) continue;
    for (const Text& text : std::span(column.data<Text>(), batch.size)) {
      if (!text.is_inline()) data += text.view();
    }
  }
  return files.write(index, data);
}

Batch read_batch(const Batch& shape, const CacheFiles& files, const Extent& extent) {
  std::string index(extent.index_size, '\0');
  const auto data = std::make_shared<std::string>(extent.data_size, '\0');
  files.read(extent, index.data(), data->data());
  const char* next = index.data();
  const char* next_text = data->data();
  const auto take = [&](void* to, size_t bytes) {
    std::memcpy(to, next, bytes);
    next += bytes;
  };
  Batch batch{.size = shape.size};
  for (const Vector& empty : shape.columns) {
    Vector& column = batch.columns.emplace_back(empty.type(), batch.size);
    if (*next++ != 0) take(column.mutable_nulls(), batch.size);
    take(column.mutable_data<char>(), batch.size * column.type().width());
    if (column.type().storage() != Storage::kText) continue;
    column.keep_alive(data);
    for (Text& text : std::span(column.mutable_data<Text>(), batch.size)) {
      if (text.is_inline()) continue;
      text = Text({next_text, text.size()});
      next_text += text.size();
    }
  }
  return batch;
}

}  // namespace

size_t BatchCache::append(Batch batch) {
  const size_t bytes = batch.byte_size() + batch.columns.size() * kColumnOverhead;
  const std::scoped_lock lock(mutex_);
  Entry entry;
  if (room_.may_keep(0, reservation_.size() + bytes)) {
    reservation_.resize(reservation_.size() + bytes);
    entry.resident_bytes = bytes;
  } else {
    entry.files = files_.lock();
    if (!entry.files) files_ = entry.files = std::make_shared<CacheFiles>(room_.spill);
    entry.extent = write_batch(batch, *entry.files);
    for (Vector& column : batch.columns) column = Vector(column.type(), 0);
  }
  entry.batch = std::move(batch);
  entries_.push_back(std::move(entry));
  return first_ + entries_.size() - 1;
}

Batch BatchCache::get(size_t number) const {
  std::unique_lock lock(mutex_);
  Entry entry = entries_[number - first_];
  lock.unlock();
  return entry.files ? read_batch(entry.batch, *entry.files, entry.extent) : std::move(entry.batch);
}

size_t BatchCache::end() const {
  const std::scoped_lock lock(mutex_);
  return first_ + entries_.size();
}

void BatchCache::pop_front() {
  const std::scoped_lock lock(mutex_);
  reservation_.resize(reservation_.size() - entries_.front().resident_bytes);
  entries_.pop_front();
  ++first_;
}

}  // namespace tenon::cache
