#pragma once

#include <cstring>
#include <span>

#include "sql/text/protobuf.h"

namespace tenon::sql {

template <typename T>
T field_at(const ProtobufCMessage* message, unsigned offset) {
  T value;
  std::memcpy(&value, reinterpret_cast<const char*>(message) + offset,
              sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

// Calls `visit` with each message that lies directly within `message`.
template <typename Visit>
void for_each_child(const ProtobufCMessage* message, Visit visit) {
  using Message = const ProtobufCMessage*;
  for (const ProtobufCFieldDescriptor& field : std::span(message->descriptor->fields, message->descriptor->n_fields)) {
    const bool is_left_out = (field.flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0 &&
                             field_at<uint32_t>(message, field.quantifier_offset) != field.id;
    if (field.type != PROTOBUF_C_TYPE_MESSAGE || is_left_out) continue;
    if (field.label != PROTOBUF_C_LABEL_REPEATED) {
      if (const auto* child = field_at<Message>(message, field.offset)) visit(child);
      continue;
    }
    for (const Message item :
         std::span(field_at<Message*>(message, field.offset), field_at<size_t>(message, field.quantifier_offset)))
      visit(item);
  }
}

// Whether two parts of a statement say the same, wherever they stand in it.
[[nodiscard]] bool same_tree(const ProtobufCMessage* a, const ProtobufCMessage* b);

}  // namespace tenon::sql
