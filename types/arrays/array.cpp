#include "types/arrays/array.h"

#include "types/key.h"

namespace tenon {
namespace {

void append_array_head(std::string& out, const Dimensions& dimensions, bool is_dense) {
  out += static_cast<char>(dimensions.size());
  out += static_cast<char>(is_dense);
  for (const Dimension& dimension : dimensions) append_stored(out, dimension);
}

// As in PostgreSQL, the shapes count only where the elements are equal.
void array_key(const Type& type, Stored value, std::string& out) {
  const ArrayView array(value);
  for (size_t i = 0; i < array.size(); ++i) append_item_key(out, type.element_type(), array[i]);
  out += '\0';
  out += static_cast<char>(array.dimensions().size());
  for (const Dimension& dimension : array.dimensions()) put_big_endian(out, dimension.length);
  for (const Dimension& dimension : array.dimensions()) put_big_endian(out, dimension.lower ^ INT32_MIN);
}

void array_to_binary(const Type& type, Stored value, std::string& out) {
  const ArrayView array(value);
  const bool is_empty_vector = type.id == TypeId::kVector && array.size() == 0;
  const Dimensions dimensions = is_empty_vector ? Dimensions{{0, 0}} : array.dimensions();
  bool has_null = false;
  for (size_t i = 0; i < array.size(); count_turn(i++)) has_null |= !array[i];
  put_big_endian<int32_t>(out, dimensions.size());
  put_big_endian<int32_t>(out, has_null ? 1 : 0);
  put_big_endian(out, type.element_type().oid());
  for (const Dimension& dimension : dimensions) {
    put_big_endian(out, dimension.length);
    put_big_endian(out, dimension.lower);
  }
  const size_t start = out.size();
  for (size_t i = 0; i < array.size(); count_turn(i++)) {
    append_binary_field(out, type.element_type(), array[i]);
    check_value_size(out.size() - start);
  }
}

void array_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  constexpr uint32_t kFirstUserOid = 16'384;
  const Type& element = type.element_type();
  const auto dimension_count = input.number<int32_t>();
  BinaryInput::require(dimension_count >= 0 && input.number<uint32_t>() <= 1);
  check_dimension_count(dimension_count);
  // Each server numbers its users' types in its own way, and the kinds of text all have one form.
  const auto oid = input.number<uint32_t>();
  BinaryInput::require(oid == static_cast<uint32_t>(element.oid()) || oid >= kFirstUserOid || element.is_string());
  Dimensions dimensions(dimension_count);
  for (Dimension& dimension : dimensions) {
    dimension.length = input.number<int32_t>();
    dimension.lower = input.number<int32_t>();
  }
  Packer elements;
  for (size_t left = count_elements(dimensions); left > 0; --left) {
    const std::optional<std::string_view> field = input.field();
    field ? elements.add_by([&](std::string& values) { read_binary(element, *field, values); }) : elements.add({});
  }
  append_array(out, element, elements, dimensions);
}

}  // namespace

void check_dimension_count(size_t count) {
  if (count <= kMaxDimensions) return;
  throw Error(SqlState::kProgramLimitExceeded, "number of array dimensions ({}) exceeds the maximum allowed ({})",
              count, kMaxDimensions);
}

size_t count_elements(const Dimensions& dimensions) {
  size_t count = dimensions.empty() ? 0 : 1;
  for (const Dimension& dimension : dimensions) {
    if (dimension.length < 0 || (count *= dimension.length) > kMaxElements)
      throw Error(SqlState::kProgramLimitExceeded, "array size exceeds the maximum allowed ({})", kMaxElements);
    if (int64_t{dimension.lower} + dimension.length > INT32_MAX)
      throw Error(SqlState::kProgramLimitExceeded, "array lower bound is too large: {}", dimension.lower);
  }
  return count;
}

ArrayView::ArrayView(Stored array) {
  if (array.empty()) return;
  body_ = array.substr(2);
  size_ = 1;
  for (int i = 0; i < array[0]; ++i, body_.remove_prefix(sizeof(Dimension)))
    size_ *= dimensions_.emplace_back(load_stored<Dimension>(body_)).length;
  if (array[1] != 0) width_ = static_cast<uint32_t>(body_.size()) / static_cast<uint32_t>(size_);
}

size_t list_length(Stored array, std::string_view place) {
  const ArrayView view(array);
  if (!view.is_list()) {
    throw not_supported(
        fmt::format("writing an array of several dimensions, or one that does not start at 1, to {}", place))
        .hint("Cast it to text.");
  }
  return view.size();
}

void append_array(std::string& out, const Type& element, const Packer& elements, const Dimensions& dimensions) {
  TENON_CHECK(count_elements(dimensions) == elements.size());
  if (elements.size() == 0) return;
  const bool is_dense = element.storage() != Storage::kText && !elements.has_null();
  append_array_head(out, dimensions, is_dense);
  is_dense ? void(out += elements.values()) : elements.append_to(out);
}

void append_array(std::string& out, const Type& element, const Packer& elements, int32_t lower) {
  append_array(out, element, elements, {{lower, static_cast<int32_t>(elements.size())}});
}

void append_dense_array_head(std::string& out, const Dimensions& dimensions) {
  append_array_head(out, dimensions, true);
}

extern constexpr TypeOperations kArrayType{
    "anyarray",      "anyarray",        "",       Storage::kText, 2277, 0, -1, 'P', parse_array, print_array,
    array_to_binary, array_from_binary, array_key};
extern constexpr TypeOperations kVectorType = kArrayType;

}  // namespace tenon
