#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "types/value.h"

namespace tenon {

inline constexpr size_t kBatchRows = 2048;

// Row numbers within one batch.
using Selection = std::vector<uint32_t>;
using Rows = std::span<const uint32_t>;

enum class Encoding : uint8_t {
  kFlat,
  kConstant,    // one child, whose one row every row repeats
  kDictionary,  // one child of entries, and for each row the index of its entry
  kFields,      // of rows: a child for each field
  kElements,    // of arrays with one dimension: one child, and the indexes at which each array starts and the last ends
};

// One column of a batch: values in some encoding, and a byte a row that is 1 for NULL.
//
// Any of them can be read as flat values, which are made when they are first asked for and then shared by every copy.
// So code is right for all encodings, and looks at one only where that saves work.
//
// Whoever makes a Vector fills it, and from then on nobody writes to it. Copies share its buffers and keep its long
// texts alive, so a Vector can be held or passed between threads freely. A NULL row holds zeros or some valid value.
class Vector {
 public:
  using Children = std::shared_ptr<const std::vector<Vector>>;
  using Indexes = std::shared_ptr<const uint32_t[]>;

  Vector() = default;
  // The values are uninitialised: write every row, or call set_null on it.
  Vector(Type type, size_t size);
  // Its maker may still mark rows in mutable_nulls(), unless it is constant.
  Vector(Type type, size_t size, Encoding encoding, Children children, Indexes indexes = nullptr);
  static Children as_children(std::vector<Vector> children);
  static Vector all_null(Type type, size_t size);
  static Vector constant(const Value& value, size_t size);
  static Vector from_values(Type type, std::span<const Value> values);
  static Vector concatenate(Type type, std::span<const Vector> parts);

  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] Encoding encoding() const { return parts_ ? parts_->encoding : Encoding::kFlat; }
  // True only where every row is known to be the same, so that a function can prepare an argument once.
  [[nodiscard]] bool is_constant() const { return size_ == 1 || encoding() == Encoding::kConstant; }
  // Of one that is not flat. Two dictionaries have the same entries if these are the same pointer.
  [[nodiscard]] const Children& children() const { return parts_->children; }
  [[nodiscard]] const uint32_t* indexes() const { return parts_->indexes.get() + offset_; }
  // Of one in kFields. It is not NULL merely because the row is.
  [[nodiscard]] Vector field(size_t position) const { return (*children())[position].slice(offset_, size_); }
  template <typename T>
  [[nodiscard]] const T* data() const {
    return reinterpret_cast<const T*>(parts_ ? decoded_values() : values_.get());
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

  // A flat copy of those rows.
  [[nodiscard]] Vector take(Rows rows) const;
  // The same rows as a dictionary, unless they are so few that a copy is quicker. It keeps all of this one alive.
  [[nodiscard]] Vector pick(Rows rows) const;
  [[nodiscard]] Vector slice(size_t offset, size_t count) const;
  // The first row, so many times.
  [[nodiscard]] Vector repeated(size_t size) const;
  // It keeps the texts alive, but no child.
  [[nodiscard]] Vector flattened() const;
  // NULL too where `other` is.
  [[nodiscard]] Vector with_nulls_of(const Vector& other) const;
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
  friend struct Batch;
  struct TextHeap;
  struct Parts {
    Parts(Encoding given_encoding, size_t given_size, Children given_children, Indexes given_indexes)
        : encoding(given_encoding),
          size(given_size),
          children(std::move(given_children)),
          indexes(std::move(given_indexes)) {}

    Encoding encoding;
    size_t size;
    Children children;
    Indexes indexes;
    std::atomic<const uint8_t*> decoded = nullptr;
    std::shared_ptr<uint8_t> decoded_owner;
    std::mutex decoding;
  };
  // What the columns of one batch share as they are picked: the indexes of a dictionary, before and after.
  struct Picked {
    const uint32_t* from = nullptr;
    Indexes to;
  };

  TextHeap& own_heap();
  [[nodiscard]] const uint8_t* decoded_values() const {
    const uint8_t* values = parts_->decoded.load(std::memory_order_acquire);
    if (values == nullptr) [[unlikely]]
      values = decode();
    return values + size_t{offset_} * width_;
  }
  [[nodiscard]] const uint8_t* decode() const;
  [[nodiscard]] Vector pick(Rows rows, std::vector<Picked>& shared) const;
  void take_nulls(const Vector& from, Rows rows);

  Type type_;
  size_t size_ = 0;
  Storage storage_ = Storage::kText;  // of the type, as is the width
  uint8_t width_ = sizeof(Text);
  uint32_t offset_ = 0;              // of the first row, among those of the parts
  std::shared_ptr<uint8_t> values_;  // or else the parts
  std::shared_ptr<Parts> parts_;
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
  static void spend(size_t bytes);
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
  [[nodiscard]] Batch pick(Rows rows) const;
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
