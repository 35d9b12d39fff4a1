#pragma once

#include "sql/text/protobuf.h"

namespace tenon::sql {

// Whether two parts of a statement say the same, wherever they stand in it.
[[nodiscard]] bool same_tree(const ProtobufCMessage* a, const ProtobufCMessage* b);

}  // namespace tenon::sql
