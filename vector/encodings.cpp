// The part of Vector that makes the encodings other than the flat one, and turns them into flat values.
#include "core/vectorised.h"
#include "types/arrays/array.h"
#include "vector/vector.h"

namespace tenon {
namespace {

// A dictionary costs a few allocations, which is more than a copy of so few values.
constexpr size_t kFewestPickedRows = 256;

Vector pack_fields(const Type& type, std::span<const Vector> fields, size_t size) {
  Vector rows(type, size);
  Packer packer;
  std::string stored;
  for (size_t row = 0; row < size; ++row, packer.clear(), stored.clear()) {
    for (const Vector& field : fields) packer.add(field.item(row));
    packer.append_to(stored);
    rows.set_item(row, stored);
  }
  return rows;
}

Vector pack_elements(const Type& type, const Vector& elements, const uint32_t* starts, size_t size) {
  Vector arrays(type, size);
  Packer packer;
  std::string stored;
  for (size_t row = 0; row < size; ++row, packer.clear(), stored.clear()) {
    for (size_t i = starts[row]; i < starts[row + 1]; ++i) packer.add(elements.item(i));
    append_array(stored, elements.type(), packer);
    arrays.set_item(row, stored);
  }
  return arrays;
}

void gather_indexes(const uint32_t* from, Rows rows, uint32_t* __restrict to) {
  for (size_t i = 0; i < rows.size(); ++i) to[i] = from[rows[i]];
}

template <typename T>
void fill_values(T* __restrict values, size_t size, T value) {
  for (size_t i = 0; i < size; ++i) values[i] = value;
}

Vector filled_with(const Vector& one, size_t size) {
  Vector all(one.type(), size);
  visit_storage(one.type(),
                [&]<typename T>() { vectorised<fill_values<T>>(all.mutable_data<T>(), size, *one.data<T>()); });
  return all;
}

}  // namespace

Vector::Vector(Type type, size_t size, Encoding encoding, Children children, Indexes indexes)
    : type_(std::move(type)),
      size_(size),
      storage_(type_.storage()),
      width_(type_.width()),
      parts_(std::make_shared<Parts>(encoding, size, std::move(children), std::move(indexes))) {
  if (encoding == Encoding::kFields || encoding == Encoding::kElements) {
    // The packed values will be put there, and copies made before then must share them.
    own_heap();
    return;
  }
  const Vector& entries = parts_->children->front();
  heap_ = entries.heap_;
  if (encoding == Encoding::kDictionary) {
    take_nulls(entries, {parts_->indexes.get(), size});
  } else if (entries.is_null(0)) {
    std::memset(mutable_nulls(), 1, size);
  }
}

Vector::Children Vector::as_children(std::vector<Vector> children) {
  return std::make_shared<const std::vector<Vector>>(std::move(children));
}

const uint8_t* Vector::decode() const {
  Parts& parts = *parts_;
  const std::scoped_lock lock(parts.decoding);
  if (parts.decoded_owner) return parts.decoded_owner.get();
  // Whoever reads these values did not choose their number, and cannot start again with fewer.
  const TextQuota no_quota(TextQuota::kNone);
  const std::vector<Vector>& children = *parts.children;
  Vector flat;
  if (parts.encoding == Encoding::kConstant) {
    flat = filled_with(children[0], parts.size);
  } else if (parts.encoding == Encoding::kDictionary) {
    flat = children[0].take({parts.indexes.get(), parts.size});
  } else {
    flat = parts.encoding == Encoding::kFields ? pack_fields(type_, children, parts.size)
                                               : pack_elements(type_, children[0], parts.indexes.get(), parts.size);
    Vector(*this).keep_text_of(flat);
  }
  parts.decoded_owner = std::move(flat.values_);
  parts.decoded.store(parts.decoded_owner.get(), std::memory_order_release);
  return parts.decoded_owner.get();
}

Vector Vector::flattened() const {
  if (!parts_) return *this;
  Vector result = *this;
  static_cast<void>(decoded_values());
  result.values_ = {parts_->decoded_owner, parts_->decoded_owner.get() + size_t{offset_} * width_};
  result.parts_ = nullptr;
  result.offset_ = 0;
  return result;
}

Vector Vector::repeated(size_t size) const {
  if (size <= 1 || (encoding() == Encoding::kConstant && size <= size_)) return slice(0, size);
  return {type_, size, Encoding::kConstant, as_children({slice(0, 1).flattened()})};
}

Vector Vector::pick(Rows rows) const {
  std::vector<Picked> shared;
  return pick(rows, shared);
}

Vector Vector::pick(Rows rows, std::vector<Picked>& shared) const {
  if (encoding() == Encoding::kConstant) return repeated(rows.size());
  if (!parts_ && rows.size() < kFewestPickedRows) return take(rows);
  const uint32_t* from = encoding() == Encoding::kDictionary ? indexes() : nullptr;
  auto found = std::ranges::find(shared, from, &Picked::from);
  if (found == shared.end()) {
    const std::shared_ptr<uint32_t[]> to = std::make_shared_for_overwrite<uint32_t[]>(rows.size() + 1);
    from == nullptr ? void(std::copy(rows.begin(), rows.end(), to.get())) : gather_indexes(from, rows, to.get());
    found = shared.insert(found, {from, to});
  }
  if (from == nullptr) return {type_, rows.size(), Encoding::kDictionary, as_children({*this}), found->to};
  Vector result(type_, rows.size(), Encoding::kDictionary, children(), found->to);
  // A row may be NULL though its entry is not.
  result.take_nulls(*this, rows);
  return result;
}

}  // namespace tenon
