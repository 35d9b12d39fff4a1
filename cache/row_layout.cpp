#include "cache/row_layout.h"

#include "core/error.h"
#include "types/key.h"

namespace tenon::cache {
namespace {

// Short texts are the usual ones, and a call to memcpy costs more than copying them.
void copy_text(uint8_t* to, const char* from, size_t size) {
  if (size >= 16) {
    if (size > 128) return static_cast<void>(std::memcpy(to, from, size));
    for (size_t done = 0; done + 16 < size; done += 16) std::memcpy(to + done, from + done, 16);
    std::memcpy(to + size - 16, from + size - 16, 16);
  } else if (size >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + size - 8, from + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

}  // namespace

RowLayout::RowLayout(std::span<const Type> types)
    : null_bytes_((types.size() + 7) / 8), fixed_size_(kHeaderSize + null_bytes_) {
  for (const Type& type : types) {
    const auto column = static_cast<uint32_t>(fields_.size());
    fields_.push_back({type, fixed_size_, static_cast<uint32_t>(kHeaderSize) + column / 8,
                       static_cast<uint8_t>(1U << (column % 8)), last_text_});
    const bool is_text = type.storage() == Storage::kText;
    if (is_text) last_text_ = fixed_size_;
    fixed_size_ += is_text ? sizeof(uint32_t) : type.width();
  }
}

template <typename T>
[[gnu::always_inline]] inline T RowLayout::value_of(const Field& field, Row row) const {
  if constexpr (std::is_same_v<T, Text>) {
    const std::string_view text = text_of(field, row);
#if __has_feature(thread_sanitizer)
    // from_padded drops the bytes that it reads past a text. One may be the next row's state, which workers write.
    return Text(text);
#else
    return Text::from_padded(text.data(), static_cast<uint32_t>(text.size()));
#endif
  } else {
    return load<T>(row + field.offset);
  }
}

void RowLayout::measure(std::span<const Vector> columns, Rows rows, uint32_t* __restrict sizes) const {
  std::fill_n(sizes, rows.size(), fixed_size_ + 7);
  for (const Vector& column : columns) {
    if (column.type().storage() != Storage::kText) continue;
    const Text* texts = column.data<Text>();
    uint32_t any = 0;
    for (size_t i = 0; i < rows.size(); ++i) any |= sizes[i] += texts[rows[i]].size();
    if (any >= 2 * Text::kMaxSize) throw Error(SqlState::kProgramLimitExceeded, "a row is longer than 2 GB");
  }
  for (size_t i = 0; i < rows.size(); ++i) sizes[i] &= ~7U;
}

void RowLayout::scatter(std::span<const Vector> columns, Rows rows, const Row* targets) const {
  const size_t count = rows.size();
  for (size_t i = 0; i < count; ++i) std::memset(targets[i], 0, kHeaderSize);
  for (size_t byte = 0, bytes = null_bytes_; byte < bytes; ++byte) {
    for (size_t i = 0; i < count; ++i) targets[i][kHeaderSize + byte] = 0;
  }
  for (size_t column = 0; column < fields_.size(); ++column) {
    const Field field = fields_[column];
    if (const uint8_t* nulls = columns[column].nulls()) {
      for (size_t i = 0; i < count; ++i) targets[i][field.null_byte] |= nulls[rows[i]] * field.null_bit;
    }
    if (field.type.storage() == Storage::kText) {
      const Text* texts = columns[column].data<Text>();
      for (size_t i = 0; i < count; ++i) {
        const Text& text = texts[rows[i]];
        Row row = targets[i];
        const uint32_t start = text_start(field, row);
        const uint32_t end = start + text.size();
        copy_text(row + start, text.data(), text.size());
        std::memcpy(row + field.offset, &end, sizeof(end));
      }
      continue;
    }
    visit_width(field.type.width(), [&]<typename T>() {
      const auto* values = columns[column].data<uint8_t>();
      const size_t offset = field.offset;
      const uint32_t* from = rows.data();
      const Row* to = targets;
      for (size_t i = 0, n = count; i < n; ++i) std::memcpy(to[i] + offset, values + from[i] * sizeof(T), sizeof(T));
    });
  }
}

Vector RowLayout::gather(size_t column, RowList rows, const std::shared_ptr<const void>& owner) const {
  const Field field = fields_[column];
  Vector result(field.type, rows.size());
  const uint8_t null_bits = visit_storage(field.type, [this, field, rows, &result]<typename T>() {
    T* __restrict values = result.mutable_data<T>();
    uint8_t bits = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      values[i] = value_of<T>(field, rows[i]);
      bits |= rows[i][field.null_byte];
    }
    return bits;
  });
  if ((null_bits & field.null_bit) != 0) {
    uint8_t* nulls = result.mutable_nulls();
    for (size_t i = 0; i < rows.size(); ++i) nulls[i] = field.is_null(rows[i]);
  }
  if (field.type.storage() == Storage::kText) result.keep_alive(owner);
  return result;
}

Batch RowLayout::gather_all(RowList rows, const std::shared_ptr<const void>& owner) const {
  Batch batch{.size = rows.size()};
  for (size_t column = 0; column < fields_.size(); ++column) batch.columns.push_back(gather(column, rows, owner));
  return batch;
}

void RowLayout::match(std::span<const Vector> keys, const Row* stored, Selection& candidates,
                      Selection& mismatches) const {
  for (size_t column = 0; column < keys.size(); ++column) {
    visit_storage(keys[column].type(), [&]<typename T>() {
      const Field field = fields_[column];
      const Type& type = keys[column].type();
      const T* values = keys[column].data<T>();
      const uint8_t* nulls = keys[column].nulls();
      size_t kept = 0;
      for (const uint32_t i : candidates) {
        const bool null = nulls != nullptr && nulls[i] != 0;
        if (null == field.is_null(stored[i]) && (null || are_equal(type, values[i], value_of<T>(field, stored[i])))) {
          candidates[kept++] = i;
        } else {
          mismatches.push_back(i);
        }
      }
      candidates.resize(kept);
    });
  }
}

bool RowLayout::same_keys(Row a, Row b, size_t key_count) const {
  return std::all_of(fields_.data(), fields_.data() + key_count, [&](const Field& field) {
    if (field.is_null(a) || field.is_null(b)) return field.is_null(a) == field.is_null(b);
    return visit_storage(
        field.type, [&]<typename T>() { return are_equal(field.type, value_of<T>(field, a), value_of<T>(field, b)); });
  });
}

}  // namespace tenon::cache
