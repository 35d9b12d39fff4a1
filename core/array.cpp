// The stored form of arrays.
#include "core/array.h"

#include <bit>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/parse.h"

namespace tenon {
namespace {

// NULL sorts last.
constexpr char kPresentElement = 1;
constexpr char kNullElement = 2;
// A text's own zero byte is followed by a one, so it sorts after the end.
constexpr std::string_view kTextEnd{"\0\0", 2};

UInt128 top_bit(size_t width) { return UInt128{1} << (8 * width - 1); }

template <typename T>
using FloatBits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <typename T>
UInt128 ordered_bits(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    // Equal values must have equal bytes.
    const auto bits =
        std::bit_cast<FloatBits<T>>(std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + T{0});
    return (bits & top_bit(sizeof(T))) != 0 ? ~UInt128{bits} : bits | top_bit(sizeof(T));
  } else {
    return static_cast<UInt128>(value) ^ top_bit(sizeof(T));
  }
}

template <typename T>
T from_ordered_bits(UInt128 bits) {
  if constexpr (std::is_floating_point_v<T>) {
    const UInt128 sign = top_bit(sizeof(T));
    return std::bit_cast<T>(static_cast<FloatBits<T>>((bits & sign) != 0 ? bits ^ sign : ~bits));
  } else {
    return static_cast<T>(bits ^ top_bit(sizeof(T)));
  }
}

Text load_text(std::string_view bytes, Vector& owner) {
  bytes.remove_suffix(kTextEnd.size());
  if (bytes.find('\0') == std::string_view::npos) return owner.store(bytes);
  std::string text;
  for (size_t i = 0; i < bytes.size(); i += bytes[i] == '\0' ? 2 : 1) {
    count_work();
    text += bytes[i];
  }
  return owner.adopt(std::move(text));
}

void check_array_size(const std::string& array) {
  if (array.size() > Text::kMaxSize) throw Error(SqlState::kProgramLimitExceeded, "an array is larger than 1 GB");
}

}  // namespace

Type array_type_of(Type element) {
  if (element.is_array()) throw not_supported("an array of more than one dimension");
  // Equal values of these two can differ in their bytes.
  if (element.id == TypeId::kInterval || (element.id == TypeId::kChar && element.length == 0) ||
      element.id == TypeId::kArrayEntry) {
    throw not_supported(fmt::format("an array of {}", element.base_name()));
  }
  return Type::array_of(element.id == TypeId::kUnknown ? TypeId::kText : element);
}

void append_text_element(std::string& array, std::optional<std::string_view> text) {
  count_work(1 + text.value_or("").size());
  if (!text) return array.push_back(kNullElement);
  array += kPresentElement;
  for (size_t zero = 0; (zero = text->find('\0')) != std::string_view::npos; text->remove_prefix(zero + 1)) {
    count_work();
    array.append(text->substr(0, zero + 1)) += '\1';
  }
  check_array_size(array.append(*text).append(kTextEnd));
}

void append_element(std::string& array, const Vector& elements, size_t row) {
  count_work();
  if (elements.is_null(row)) return array.push_back(kNullElement);
  visit_storage(elements.type(), [&]<typename T>() {
    if constexpr (std::is_same_v<T, Text>) {
      append_text_element(array, elements.data<Text>()[row].view());
    } else if constexpr (!std::is_same_v<T, Interval>) {
      array += kPresentElement;
      const UInt128 bits = ordered_bits(elements.data<T>()[row]);
      for (size_t i = sizeof(T); i-- > 0;) array += static_cast<char>(bits >> 8 * i);
      check_array_size(array);
    }
  });
}

Value make_array(Type type, const Vector& elements) {
  std::string array(type.id == TypeId::kVector && elements.size() > 0 ? 1 : 0, '\0');
  for (size_t row = 0; row < elements.size(); ++row) append_element(array, elements, row);
  return Value::text(array, type);
}

Value make_array(Type type, std::span<const Value> elements) {
  return make_array(type, Vector::from_values(type.element_type(), elements));
}

std::string_view take_element(std::string_view& array, Type element) {
  if (first_subscript(array) == 0) array.remove_prefix(1);
  size_t size = 1;
  if (array[0] == kPresentElement) {
    size = element.storage() == Storage::kText ? find_text(array, kTextEnd) + kTextEnd.size() : 1 + element.width();
  }
  count_work(size);
  const std::string_view stored = array.substr(0, size);
  array.remove_prefix(size);
  return stored;
}

size_t count_elements(std::string_view array, Type element) {
  size_t count = 0;
  for (; !array.empty(); ++count) take_element(array, element);
  return count;
}

void split_array(std::string_view array, Type element, std::vector<std::string_view>& stored) {
  while (!array.empty()) stored.push_back(take_element(array, element));
}

Vector load_elements(std::span<const std::string_view> stored, Type element) {
  Vector result(element, stored.size());
  visit_storage(element, [&]<typename T>() {
    for (size_t row = 0; row < stored.size(); ++row) {
      count_work();
      if (!stored[row].starts_with(kPresentElement)) {
        result.set_null(row);
      } else if constexpr (std::is_same_v<T, Text>) {
        result.mutable_data<Text>()[row] = load_text(stored[row].substr(1), result);
      } else if constexpr (!std::is_same_v<T, Interval>) {
        UInt128 bits = 0;
        for (const char byte : stored[row].substr(1)) bits = bits << 8 | static_cast<uint8_t>(byte);
        result.mutable_data<T>()[row] = from_ordered_bits<T>(bits);
      }
    }
  });
  return result;
}

Vector array_elements(std::string_view array, Type element) {
  std::vector<std::string_view> stored;
  split_array(array, element, stored);
  return load_elements(stored, element);
}

}  // namespace tenon
