#pragma once

#include <cstring>

#include "sql/text/protobuf.h"

namespace tenon::sql {

template <typename T>
T field_at(const ProtobufCMessage* message, unsigned offset) {
  T value;
  std::memcpy(&value, reinterpret_cast<const char*>(message) + offset,
              sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

// Whether two parts of a statement say the same, wherever they stand in it.
[[nodiscard]] bool same_tree(const ProtobufCMessage* a, const ProtobufCMessage* b);

}  // namespace tenon::sql
