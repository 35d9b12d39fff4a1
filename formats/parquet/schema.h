// A Parquet file's fields as Tenon's columns.
#pragma once

#include "formats/parquet/metadata.h"
#include "vector/vector.h"

namespace tenon::connectors::parquet {

struct Field : SchemaElement {
  std::vector<Field> fields;
  uint32_t definition = 0;  // the level at which it is present
  uint32_t depth = 0;       // its repetition level
  // The leaves below it, or itself.
  size_t first_leaf = 0;
  size_t end_leaf = 0;
  Type type;  // of its values; of one of them, if it is repeated

  // A list is an array and a struct a row. What they cannot hold, such as a map or a list of lists, is JSON.
  enum class Shape : uint8_t { kLeaf, kArray, kRow, kJson } shape = Shape::kLeaf;

  [[nodiscard]] bool is_flat() const { return fields.empty() && depth == 0; }
  // Of a group with one repeated field: kList or kMap, if it is one.
  [[nodiscard]] Logical collection() const;
  // Of a list: the field that holds an element.
  [[nodiscard]] const Field& element() const;
  // With all its repeats.
  [[nodiscard]] Type whole_type() const;
  // Whether its values are texts in the file, and are parsed.
  [[nodiscard]] bool is_parsed() const;
};

// The root's fields.
[[nodiscard]] std::vector<Field> read_fields(const Footer& footer);
// Gives a group its shape and its type, once its fields have theirs.
void settle_group(Field& group);

// What decoders give for a physical type: bytea for the three that are bytes.
[[nodiscard]] Type stored_type(Physical physical);
// From that to leaf.type. No value is NULL.
[[nodiscard]] Vector to_logical(const Field& leaf, const Vector& stored);

}  // namespace tenon::connectors::parquet
