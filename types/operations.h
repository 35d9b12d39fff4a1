// All that Tenon needs to know of a type to read, print, compare, cache and send its values.
//
// A new type is a folder that defines one TypeOperations, a TypeId, and a line in table.cpp.
#pragma once

#include "core/error.h"
#include "core/parse.h"
#include "core/time_zone.h"
#include "types/type.h"

namespace tenon {

// A value that is not NULL, as a Vector holds it: the bytes of a Text, or those of a value of fixed width.
using Stored = std::string_view;
// The same, or nothing for NULL.
using Item = std::optional<Stored>;

template <typename T>
[[nodiscard]] T load_stored(Stored stored) {
  if constexpr (std::is_same_v<T, Text>) {
    return Text(stored);
  } else {
    T value;
    std::memcpy(&value, stored.data(), sizeof(T));
    return value;
  }
}

template <typename T>
void append_stored(std::string& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

// Where a cast may be applied, from the most free to the least: unasked, on INSERT, or only by CAST.
enum class CastContext : uint8_t { kImplicit, kAssignment, kExplicit, kNever };

struct CastOptions {
  TimeZone zone;
  // Text too long for varchar(n) or char(n) is cut by CAST, and an error (22001) otherwise.
  bool is_explicit = true;
};

// A cast between two types that does not go by text.
struct Conversion {
  CastContext context = CastContext::kNever;
  void (*convert)(const Type& from, Stored value, const Type& to, const CastOptions& options,
                  std::string& out) = nullptr;
};

class BinaryInput;

// Each function appends its result to `out`, and throws PostgreSQL's error for input that is no value of the type.
struct TypeOperations {
  std::string_view name;           // as format_type gives it
  std::string_view internal_name;  // in pg_type
  std::string_view other_name;
  Storage storage = Storage::kText;
  int32_t oid = 0;
  int32_t array_oid = 0;
  int16_t binary_size = -1;  // pg_type's typlen
  char category = 'U';       // and its typcategory

  void (*parse)(const Type& type, std::string_view text, const CastOptions& options, std::string& out) = nullptr;
  void (*print)(const Type& type, Stored value, const TimeZone& zone, std::string& out) = nullptr;
  // PostgreSQL's binary format.
  void (*to_binary)(const Type& type, Stored value, std::string& out) = nullptr;
  void (*from_binary)(const Type& type, BinaryInput& input, std::string& out) = nullptr;
  // As append_key. Null where values compare as their storage does, which all do that are no Text.
  void (*key)(const Type& type, Stored value, std::string& out) = nullptr;
  // The type under modifiers such as (9, 2). Null where it takes none.
  Type (*modified)(TypeId id, std::span<const int> modifiers) = nullptr;
  // It is asked of both types of a cast, the later in TypeId first.
  Conversion (*conversion)(const Type& from, const Type& to) = nullptr;
  bool is_comparable = true;
  // Type::name(), where its `length` is not 0. Null where that goes in brackets after the name.
  std::string (*spelled)(const Type& type) = nullptr;
  // Throws as `parse` does, for a type whose values are stored as they are written. A cast then copies nothing.
  void (*check)(std::string_view text) = nullptr;
};

// The start of a value that may be long, for a message.
[[nodiscard]] std::string_view shown_text(std::string_view text);
// The error for a text that a parse function did not take.
[[noreturn]] void throw_bad_input(Parsed status, const Type& type, std::string_view text);
// Throws 22021.
void require_utf8(std::string_view text);
// Throws 54000 for more than a Text can hold.
void check_value_size(size_t bytes);

}  // namespace tenon
