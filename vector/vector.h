#pragma once

#include <memory>
#include <span>
#include <vector>

#include "types/value.h"

namespace tenon {

inline constexpr size_t kBatchRows = 2048;

// Row numbers within one batch.
using Selection = std::vector<uint32_t>;
using Rows = std::span<const uint32_t>;

// One column of a batch: flat values, and a byte a row that is 1 for NULL.
//
// Whoever makes a Vector fills it, and from then on nobody writes to it. Copies share its buffers and keep its long
// texts alive, so a Vector can be held or passed between threads freely. A NULL row holds zeros or some valid value.
class Vector {
 public:
  Vector() = default;
  // The values are uninitialised: write every row, or call set_null on it.
  Vector(Type type, size_t size);
  static Vector all_null(Type type, size_t size);
  static Vector constant(const Value& value, size_t size);
  static Vector from_values(Type type, std::span<const Value> values);
  static Vector concatenate(Type type, std::span<const Vector> parts);

  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] size_t size() const { return size_; }
  // True only where every row is known to be the same, so that a function can prepare an argument once.
  [[nodiscard]] bool is_constant() const { return constant_; }
  template <typename T>
  [[nodiscard]] const T* data() const {
    return reinterpret_cast<const T*>(values_.get());
  }
  // Null where no row is NULL.
  [[nodiscard]] const uint8_t* nulls() const { return nulls_.get(); }
  [[nodiscard]] bool is_null(size_t row) const { return nulls_ && nulls_.get()[row] != 0; }
  [[nodiscard]] Value value(size_t row) const;
  // They point into this Vector.
  [[nodiscard]] Stored stored(size_t row) const {
    return storage_ == Storage::kText ? data<Text>()[row].view() : Stored(data<char>() + row * width_, width_);
  }
  [[nodiscard]] Item item(size_t row) const { return is_null(row) ? Item() : stored(row); }
  // Values, NULL flags and the bytes of long texts.
  [[nodiscard]] size_t byte_size() const;

  [[nodiscard]] Vector take(Rows rows) const;
  [[nodiscard]] Vector slice(size_t offset, size_t count) const;
  // The same bytes under another type of the same width.
  [[nodiscard]] Vector retyped(Type type) const;
  // A copy that keeps nothing else alive, for holding long.
  [[nodiscard]] Vector compacted() const;

  // For the maker only.
  template <typename T>
  [[nodiscard]] T* mutable_data() {
    return reinterpret_cast<T*>(values_.get());
  }
  [[nodiscard]] uint8_t* mutable_nulls();
  void set_null(size_t row);
  void set(size_t row, const Value& value);
  // The row is not NULL yet. The second does not copy a text, whose owner the caller must keep alive.
  void set_item(size_t row, Item item);
  void point_to(size_t row, Item item);
  // Makes NULL each row that is NULL in `other`; the values stay.
  void add_nulls_of(const Vector& other);
  // Row i of `source` goes to row rows[i].
  void scatter(const Vector& source, Rows rows);
  void truncate(size_t size) { size_ = size; }
  // A Text whose bytes live as long as this Vector.
  [[nodiscard]] Text store(std::string_view text);
  // The same, but a large text is not copied.
  [[nodiscard]] Text adopt(std::string&& text);
  [[nodiscard]] char* allocate_text(size_t bytes);
  // For Texts that point into other memory.
  void keep_alive(std::shared_ptr<const void> owner);
  void keep_text_of(const Vector& other);

 private:
  struct TextHeap;
  TextHeap& own_heap();

  Type type_;
  size_t size_ = 0;
  Storage storage_ = Storage::kText;  // of the type, as is the width
  uint8_t width_ = sizeof(Text);
  bool constant_ = false;
  std::shared_ptr<uint8_t> values_;
  std::shared_ptr<uint8_t> nulls_;
  std::shared_ptr<TextHeap> heap_;
};

// While one lives, the calling thread's Vectors may take only so many bytes for texts. Past that they throw Exceeded,
// and whoever set the quota starts again with fewer rows.
class TextQuota {
 public:
  struct Exceeded {};
  static constexpr size_t kNone = SIZE_MAX;

  explicit TextQuota(size_t bytes);
  ~TextQuota();
  TextQuota(const TextQuota&) = delete;
  TextQuota& operator=(const TextQuota&) = delete;

 private:
  size_t outer_;
};

// Rows in columns. Between operators, `size` is at most kBatchRows.
struct Batch {
  std::vector<Vector> columns;
  size_t size = 0;

  static Batch from_rows(std::span<const Type> types, std::span<const std::vector<Value>> rows);
  // `parts` is not empty.
  static Batch concatenate(std::span<const Batch> parts);
  [[nodiscard]] Batch take(Rows rows) const;
  [[nodiscard]] Batch slice(size_t offset, size_t count) const;
  // Rows from `offset` that have at most `most_bytes`, or else one.
  [[nodiscard]] Batch slice_within(size_t offset, size_t most_bytes) const;
  [[nodiscard]] Batch select(std::span<const size_t> positions) const;
  [[nodiscard]] Batch compacted() const;
  [[nodiscard]] size_t byte_size() const;
};

// 0, 1, … count - 1, for a count up to kBatchRows.
[[nodiscard]] Rows all_rows(size_t count);

}  // namespace tenon
