#include "sql/text/same_tree.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace tenon::sql {
namespace {

// The grammar's messages hold only lists of nodes, nodes, strings and 32-bit values.
bool same_field(const ProtobufCFieldDescriptor& field, const ProtobufCMessage* a, const ProtobufCMessage* b) {
  using Message = const ProtobufCMessage*;
  if ((field.flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0) {
    const auto chosen = field_at<uint32_t>(a, field.quantifier_offset);
    if (chosen != field_at<uint32_t>(b, field.quantifier_offset)) return false;
    if (chosen != field.id) return true;
  }
  if (field.label == PROTOBUF_C_LABEL_REPEATED) {
    const std::span first(field_at<Message*>(a, field.offset), field_at<size_t>(a, field.quantifier_offset));
    const std::span second(field_at<Message*>(b, field.offset), field_at<size_t>(b, field.quantifier_offset));
    return std::equal(first.begin(), first.end(), second.begin(), second.end(), same_tree);
  }
  if (field.type == PROTOBUF_C_TYPE_MESSAGE)
    return same_tree(field_at<Message>(a, field.offset), field_at<Message>(b, field.offset));
  if (field.type == PROTOBUF_C_TYPE_STRING) {
    return std::strcmp(field_at<const char*>(a, field.offset), field_at<const char*>(b, field.offset)) == 0;
  }
  return std::string_view(field.name) == "location" ||
         field_at<uint32_t>(a, field.offset) == field_at<uint32_t>(b, field.offset);
}

}  // namespace

bool same_tree(const ProtobufCMessage* a, const ProtobufCMessage* b) {
  if (a == nullptr || b == nullptr) return a == b;
  const std::span fields(a->descriptor->fields, a->descriptor->n_fields);
  return a->descriptor == b->descriptor &&
         std::all_of(fields.begin(), fields.end(),
                     [&](const ProtobufCFieldDescriptor& field) { return same_field(field, a, b); });
}

}  // namespace tenon::sql
