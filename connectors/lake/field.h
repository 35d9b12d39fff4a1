// The columns of a Delta or Iceberg table, and how each is found in a data file.
#pragma once

#include "types/value.h"

namespace tenon::connectors::lake {

struct Field {
  enum class Kind : uint8_t { kLeaf, kStruct, kList, kMap, kVariant };

  std::string name;
  Kind kind = Kind::kLeaf;
  Type type;
  std::vector<Field> fields;  // a struct's members, a list's element, or a map's key and value
  std::optional<int64_t> id;
  std::vector<std::string> stored_names;  // under which a file may have it
  std::optional<Value> initial_default;   // in the files that lack it

  // They have the types that the Parquet reader gives to the same nesting.
  [[nodiscard]] static Field nested(Kind kind, std::vector<Field> fields);
  [[nodiscard]] static Field leaf(Type type) { return {.type = std::move(type)}; }
  [[nodiscard]] Value value_where_absent() const { return initial_default.value_or(Value::null(type)); }
};

enum class Matching : uint8_t {
  kIds,
  kIdsElseNames,  // by name only where the file's field has no id
  kNames,         // in any letter case
};

// Throws 54000 for fields that are nested too deeply.
void check_nesting(size_t depth);
// Of a name like decimal(9, 2). Nothing for another name.
[[nodiscard]] std::optional<Type> decimal_type(std::string_view name);

}  // namespace tenon::connectors::lake
