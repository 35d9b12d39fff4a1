// Arrays of one dimension.
//
// An array is stored as a Text whose byte order is the array's order, so every operator can hash, compare and cache it
// without knowing what it is. It is its stored elements, one after another; a zero byte before them makes the first
// subscript 0 rather than 1.
#pragma once

#include "core/cast.h"

namespace tenon {

// Throws 0A000 for an element that arrays cannot hold.
[[nodiscard]] Type array_type_of(Type element);

void append_element(std::string& array, const Vector& elements, size_t row);
void append_text_element(std::string& array, std::optional<std::string_view> text);
// `elements` have the element type of `type`.
[[nodiscard]] Value make_array(Type type, const Vector& elements);
[[nodiscard]] Value make_array(Type type, std::span<const Value> elements);

[[nodiscard]] inline int first_subscript(std::string_view array) { return array.starts_with('\0') ? 0 : 1; }
// Removes the first stored element from an array that is not empty, and returns it.
std::string_view take_element(std::string_view& array, Type element);
[[nodiscard]] size_t count_elements(std::string_view array, Type element);
// Adds each stored element to `stored`. Two of them are equal if their bytes are.
void split_array(std::string_view array, Type element, std::vector<std::string_view>& stored);
// An empty one stands for NULL.
[[nodiscard]] Vector load_elements(std::span<const std::string_view> stored, Type element);
[[nodiscard]] Vector array_elements(std::string_view array, Type element);

// As PostgreSQL prints an array, a vector or an entry.
void append_array_text(std::string& out, std::string_view array, Type type, const TimeZone& zone);
// From text or from another array.
[[nodiscard]] Vector cast_to_array(const Vector& input, Type to, const CastOptions& options);
// The narrowest numeric[] that holds the numbers in the text of an array as they were written.
[[nodiscard]] Type exact_numeric_array_type(std::string_view text);

}  // namespace tenon
