// A Parquet file's fields as Tenon's columns.
#pragma once

#include "connectors/parquet/metadata.h"
#include "vector/vector.h"

namespace tenon::connectors::parquet {

struct Field : SchemaElement {
  std::vector<Field> fields;
  uint32_t definition = 0;  // the level at which it is present
  uint32_t depth = 0;       // its repetition level
  // The leaves below it, or itself.
  size_t first_leaf = 0;
  size_t end_leaf = 0;
  Type type;  // of a leaf's values

  // Any other becomes JSON text.
  [[nodiscard]] bool is_flat() const { return fields.empty() && depth == 0; }
};

// The root's fields.
[[nodiscard]] std::vector<Field> read_fields(const std::vector<SchemaElement>& schema);

// What decoders give for a physical type: bytea for the three that are bytes.
[[nodiscard]] Type stored_type(Physical physical);
// From that to leaf.type. No value is NULL.
[[nodiscard]] Vector to_logical(const Field& leaf, const Vector& stored);

}  // namespace tenon::connectors::parquet
