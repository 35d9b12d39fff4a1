#include "vector/vector.h"

#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/interrupts.h"
#include "core/vectorised.h"

namespace tenon {
namespace {

constexpr size_t kLargestChunk = size_t{64} << 10;

constinit thread_local size_t text_quota = TextQuota::kNone;

std::shared_ptr<uint8_t> allocate_bytes(size_t bytes) {
  const std::shared_ptr<UInt128[]> words = std::make_shared_for_overwrite<UInt128[]>(bytes / sizeof(UInt128) + 1);
  return {words, reinterpret_cast<uint8_t*>(words.get())};
}

// memcpy, because T only stands for the width of the real type.
template <typename T>
void copy_value(uint8_t* to, size_t to_row, const uint8_t* from, size_t from_row) {
  std::memcpy(to + to_row * sizeof(T), from + from_row * sizeof(T), sizeof(T));
}

template <typename T>
void gather(uint8_t* __restrict to, const uint8_t* from, Rows rows) {
  for (size_t i = 0; i < rows.size(); ++i) copy_value<T>(to, i, from, rows[i]);
}

void add_flags(const uint8_t* from, size_t size, uint8_t* __restrict to) {
  for (size_t row = 0; row < size; ++row) to[row] |= from[row];
}

// Every batch is measured on its way to a sink, so this reads four texts at once. A text's size is its first four
// bytes.
size_t sum_long_sizes(const Text* texts, size_t count) {
  using Words = int64_t __attribute__((vector_size(4 * sizeof(Text))));
  constexpr Words kSizes{UINT32_MAX, 0, UINT32_MAX, 0, UINT32_MAX, 0, UINT32_MAX, 0};
  Words sums{};
  for (; count >= 4; count -= 4, texts += 4) {
    Words words;
    std::memcpy(&words, texts, sizeof(words));
    words &= kSizes;
    sums += words & (words > int64_t{Text::kInlineSize});
  }
  size_t bytes = __builtin_reduce_add(sums);
  for (const Text& text : std::span(texts, count)) bytes += text.is_inline() ? 0 : text.size();
  return bytes;
}

size_t long_text_bytes(const Vector& vector) {
  return vector.type().storage() == Storage::kText ? vectorised<sum_long_sizes>(vector.data<Text>(), vector.size()) : 0;
}

}  // namespace

struct Vector::TextHeap {
  std::vector<std::shared_ptr<const void>> owners;
  char* next = nullptr;
  size_t left = 0;
  size_t chunk_size = 128;
};

Vector::Vector(Type type, size_t size)
    : type_(std::move(type)),
      size_(size),
      storage_(type_.storage()),
      width_(type_.width()),
      values_(allocate_bytes(size * width_)) {}

Vector Vector::all_null(Type type, size_t size) {
  Vector one(std::move(type), 1);
  one.set_null(0);
  return one.repeated(size);
}

Vector Vector::constant(const Value& value, size_t size) {
  if (value.is_null()) return all_null(value.type(), size);
  Vector one(value.type(), 1);
  visit_storage(value.type(), [&]<typename T>() { *one.mutable_data<T>() = value.get<T>(); });
  if (value.string().size() > Text::kInlineSize) one.keep_alive(value.text_owner());
  return one.repeated(size);
}

Vector Vector::from_values(Type type, std::span<const Value> values) {
  Vector result(type, values.size());
  for (size_t row = 0; row < values.size(); ++row, count_work()) result.set(row, values[row]);
  return result;
}

Vector Vector::concatenate(Type type, std::span<const Vector> parts) {
  if (parts.size() == 1) return parts[0];
  size_t size = 0;
  for (const Vector& part : parts) size += part.size_;
  Vector result(type, size);
  const size_t width = type.width();
  size_t row = 0;
  for (const Vector& part : parts) {
    if (part.size_ == 0) continue;
    std::memcpy(result.values_.get() + row * width, part.data<char>(), part.size_ * width);
    if (part.nulls_) std::memcpy(result.mutable_nulls() + row, part.nulls(), part.size_);
    result.keep_text_of(part);
    row += part.size_;
  }
  return result;
}

Value Vector::value(size_t row) const {
  if (is_null(row)) return Value::null(type_);
  return visit_storage(type_, [&]<typename T>() { return Value::of(type_, data<T>()[row]); });
}

size_t Vector::byte_size() const {
  const bool has_short_entries = parts_ && !heap_;
  return size_ * (width_ + (nulls_ ? 1 : 0)) + (has_short_entries ? 0 : long_text_bytes(*this));
}

Vector Vector::take(Rows rows) const {
  Vector result(type_, rows.size());
  // Where few rows of a dictionary are wanted, the others are not decoded.
  const bool is_indirect = encoding() == Encoding::kDictionary && 2 * rows.size() < size_;
  Selection entries(is_indirect ? rows.size() : 0);
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = indexes()[rows[i]];
  const auto* values = (is_indirect ? children()->front() : *this).data<uint8_t>();
  visit_width(width_, [&]<typename T>() { gather<T>(result.values_.get(), values, is_indirect ? entries : rows); });
  result.take_nulls(*this, rows);
  result.heap_ = heap_;
  return result;
}

void Vector::take_nulls(const Vector& from, Rows rows) {
  nulls_ = from.nulls_ ? allocate_bytes(rows.size()) : nullptr;
  if (nulls_) gather<uint8_t>(nulls_.get(), from.nulls(), rows);
}

Vector Vector::slice(size_t offset, size_t count) const {
  Vector result = *this;
  result.size_ = count;
  if (offset == 0) return result;
  if (nulls_) result.nulls_ = {nulls_, nulls_.get() + offset};
  if (parts_) {
    result.offset_ += offset;
  } else {
    result.values_ = {values_, values_.get() + offset * width_};
  }
  return result;
}

Vector Vector::with_nulls_of(const Vector& other) const {
  if (!other.nulls_) return *this;
  Vector result = encoding() == Encoding::kConstant ? flattened() : *this;
  result.nulls_ = nullptr;
  result.add_nulls_of(*this);
  result.add_nulls_of(other);
  return result;
}

Vector Vector::retyped(Type type) const {
  TENON_CHECK(type.width() == width_ && (type.storage() == Storage::kText) == (storage_ == Storage::kText));
  Vector result = *this;
  result.storage_ = type.storage();
  result.type_ = std::move(type);
  return result;
}

Vector Vector::compacted() const {
  Vector result(type_, size_);
  if (size_ == 0) return result;
  std::memcpy(result.values_.get(), data<char>(), size_ * width_);
  if (nulls_) std::memcpy(result.mutable_nulls(), nulls(), size_);
  if (const size_t bytes = long_text_bytes(*this)) {
    char* next = result.allocate_text(bytes);
    for (Text& text : std::span(result.mutable_data<Text>(), size_)) {
      if (text.is_inline()) continue;
      std::memcpy(next, text.data(), text.size());
      text = Text({next, text.size()});
      next += text.size();
    }
  }
  return result;
}

uint8_t* Vector::mutable_nulls() {
  if (!nulls_) {
    nulls_ = allocate_bytes(size_);
    std::memset(nulls_.get(), 0, size_);
  }
  return nulls_.get();
}

void Vector::set_null(size_t row) {
  mutable_nulls()[row] = 1;
  const size_t width = width_;
  std::memset(values_.get() + row * width, 0, width);
}

void Vector::set(size_t row, const Value& value) {
  if (value.is_null()) return set_null(row);
  TENON_CHECK(value.type().storage() == type_.storage());
  if (nulls_) nulls_.get()[row] = 0;
  visit_storage(type_, [&]<typename T>() {
    if constexpr (std::is_same_v<T, Text>) {
      mutable_data<Text>()[row] = store(value.string());
    } else {
      mutable_data<T>()[row] = value.get<T>();
    }
  });
}

void Vector::set_item(size_t row, Item item) {
  item&& storage_ == Storage::kText ? void(mutable_data<Text>()[row] = store(*item)) : point_to(row, item);
}

void Vector::point_to(size_t row, Item item) {
  if (!item) return set_null(row);
  if (storage_ == Storage::kText) {
    mutable_data<Text>()[row] = Text(*item);
  } else {
    visit_width(width_, [&]<typename T>() {
      copy_value<T>(values_.get(), row, reinterpret_cast<const uint8_t*>(item->data()), 0);
    });
  }
}

void Vector::add_nulls_of(const Vector& other) {
  if (!other.nulls_) return;
  if (nulls_) return vectorised<add_flags>(other.nulls(), size_, nulls_.get());
  nulls_ = allocate_bytes(size_);
  std::memcpy(nulls_.get(), other.nulls(), size_);
}

void Vector::scatter(const Vector& source, Rows rows) {
  visit_width(width_, [&]<typename T>() {
    uint8_t* to = values_.get();
    const auto* from = source.data<uint8_t>();
    for (size_t i = 0; i < rows.size(); ++i) copy_value<T>(to, rows[i], from, i);
  });
  if (source.nulls_ || nulls_) {
    uint8_t* flags = mutable_nulls();
    for (size_t i = 0; i < rows.size(); ++i) flags[rows[i]] = source.is_null(i);
  }
  keep_text_of(source);
}

Vector::TextHeap& Vector::own_heap() {
  if (!heap_) heap_ = std::make_shared<TextHeap>();
  return *heap_;
}

Text Vector::store(std::string_view text) {
  if (text.size() <= Text::kInlineSize) return Text(text);
  check_value_size(text.size());
  char* bytes = allocate_text(text.size());
  std::memcpy(bytes, text.data(), text.size());
  return Text({bytes, text.size()});
}

Text Vector::adopt(std::string&& text) {
  if (text.size() < kLargestChunk || text.size() > Text::kMaxSize) return store(text);
  TextQuota::spend(text.capacity());
  const auto owner = std::make_shared<const std::string>(std::move(text));
  keep_alive(owner);
  return Text(*owner);
}

char* Vector::allocate_text(size_t bytes) {
  TextHeap& heap = own_heap();
  if (bytes > heap.left || heap.next == nullptr) {
    heap.chunk_size = std::min(heap.chunk_size * 4, kLargestChunk);
    heap.left = std::max(bytes, heap.chunk_size);
    TextQuota::spend(heap.left);
    std::shared_ptr<uint8_t> chunk = allocate_bytes(heap.left);
    heap.next = reinterpret_cast<char*>(chunk.get());
    heap.owners.push_back(std::move(chunk));
  }
  heap.left -= bytes;
  return std::exchange(heap.next, heap.next + bytes);
}

void Vector::keep_alive(std::shared_ptr<const void> owner) {
  auto& owners = own_heap().owners;
  if (owners.empty() || owners.back() != owner) owners.push_back(std::move(owner));
}

void Vector::keep_text_of(const Vector& other) {
  if (other.heap_ && other.heap_ != heap_) keep_alive(other.heap_);
}

TextQuota::TextQuota(size_t bytes) : outer_(std::exchange(text_quota, bytes)) {}

TextQuota::~TextQuota() { text_quota = outer_; }

void TextQuota::spend(size_t bytes) {
  count_work(bytes);
  if (text_quota == kNone) return;
  if (bytes > text_quota) throw Exceeded();
  text_quota -= bytes;
}

Rows all_rows(size_t count) {
  static constexpr auto kRows = [] {
    std::array<uint32_t, kBatchRows> rows{};
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }();
  TENON_CHECK(count <= kBatchRows);
  return {kRows.data(), count};
}

}  // namespace tenon
